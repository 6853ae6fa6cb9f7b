"""Who is probably whose nearest neighbour, under given feature weights."""

from collections.abc import Callable

import numpy as np

from workbench.compiled import spread
from workbench.pulses import Floats, Ints
from workbench_plugins.exemplars.rows import Rows, blocks
from workbench_plugins.local_learning.kernels import manhattan, weighted_differences

NEGLIGIBLE = 1e-4  # Of the nearest neighbour's chance. Skipping such neighbours saves most of the work.
OUT_OF_SIGHT = 1e20  # Not infinity, which its chance of zero would turn into NaN.
BLOCK_PAIRS = 1_000_000  # Several matrices of this size are alive at once, in each thread.
CELLS_A_THREAD = 20_000_000  # Differences of one feature: about a millisecond's work.


class Neighbours:
    """Samples grouped by class, at distance d(i, j) = Σₖ wₖ |xᵢₖ − xⱼₖ| from each other."""

    def __init__(self, samples: Rows, offsets: Ints, weights: Floats, sigma: float) -> None:
        self._samples, self._starts, self._sigma = samples, offsets[:-1], np.float32(sigma)
        self._classes = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        self._kept = np.flatnonzero(weights)
        self._weights = weights[self._kept].astype(np.float32)
        self._columns = np.ascontiguousarray(self._weighted(samples).T)

    def expected_distances(self, rows: Rows, left_out: Ints | None = None) -> Floats:
        """From each row to its nearest neighbour in each class. Row i does not see sample `left_out[i]`."""

        def work(block: slice) -> Rows:
            distances = manhattan(self._weighted(rows[block]), self._columns)
            if left_out is not None:
                distances[np.arange(len(distances)), left_out[block]] = OUT_OF_SIGHT
            nearest = np.minimum.reduceat(distances, self._starts, axis=1)
            distances -= nearest.take(self._classes, axis=1)
            chances = np.exp(distances / -self._sigma)
            beyond = np.add.reduceat(chances * distances, self._starts, axis=1)
            return np.asarray(nearest + beyond / np.add.reduceat(chances, self._starts, axis=1), np.float32)

        return self._in_blocks(work, len(rows)).astype(np.float64)

    def margin_vectors(self, anchors: Ints) -> Rows:
        """zᵢ = E_miss |xᵢ − xⱼ| − E_hit |xᵢ − xⱼ| for these samples, each of which has a hit and a miss."""

        def work(block: slice) -> Rows:
            _, shares = self._around(anchors[block])
            return weighted_differences(self._samples[anchors[block]], self._samples, shares)

        return self._in_blocks(work, len(anchors))

    def margins(self, anchors: Ints) -> Rows:
        """w·zᵢ, which costs far less than zᵢ itself."""
        return self._in_blocks(lambda block: np.vecdot(*self._around(anchors[block])), len(anchors))

    def _around(self, anchors: Ints) -> tuple[Rows, Rows]:
        """The distance to each sample, and its chance of being the nearest miss, less that for hit."""
        distances = manhattan(self._weighted(self._samples[anchors]), self._columns)
        hit = self._classes[anchors, None] == self._classes
        to_hits, to_misses = np.where(hit, distances, np.inf), np.where(hit, np.inf, distances)
        to_hits[np.arange(len(anchors)), anchors] = np.inf
        return distances, self._chances(to_misses) - self._chances(to_hits)

    def _chances(self, distances: Rows) -> Rows:
        """That each sample is the nearest: softmax(−d / σ) along each row."""
        chances: Rows = np.exp((distances.min(axis=1, keepdims=True) - distances) / self._sigma)
        chances *= chances >= NEGLIGIBLE
        chances /= chances.sum(axis=1, keepdims=True)
        return chances

    def _weighted(self, rows: Rows) -> Rows:
        return rows.take(self._kept, axis=1) * self._weights

    def _in_blocks(self, work: Callable[[slice], Rows], count: int) -> Rows:
        def run(first: int, stop: int) -> list[Rows]:
            parts = blocks(stop - first, len(self._samples), BLOCK_PAIRS)
            return [work(slice(first + part.start, first + part.stop)) for part in parts]

        runs = spread(run, np.arange(count + 1) * self._samples.size, CELLS_A_THREAD)
        return np.concatenate([part for parts in runs for part in parts])
