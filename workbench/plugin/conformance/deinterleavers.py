"""The checks of a deinterleaver."""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from workbench.plugin.conformance import radars
from workbench.plugin.conformance.batches import expect_untouched
from workbench.plugin.conformance.checks import Checks, expect
from workbench.plugin.contracts import Deinterleaver
from workbench.pulses import Ints, Train, Trains

DURATION_US = 400_000
LEAST_TOGETHER = 0.8  # Of a radar's pulses must share one number.


class DeinterleaverChecks(Checks):
    plugin: Deinterleaver

    def split(self, *chunks: Train, known: bool = True) -> Ints:
        splitter = self.plugin.start(lambda: radars.MODES if known else [])
        parts = [np.array(splitter(chunk)) for chunk in chunks]
        for chunk, numbers in zip(chunks, parts, strict=True):
            expect(numbers.shape == (len(chunk),), "It must give one number for each pulse.")
            whole = numbers.dtype.kind in "iu" and (numbers >= -1).all()
            expect(whole or not len(chunk), "A number must be a whole number from 0, or -1 for clutter.")
        return np.concatenate(parts)

    def check_separation(self) -> None:
        """It gives two quite different radars a number each."""
        recording, truth = _recording()
        _expect_apart(self.split(recording), truth)

    def check_determinism(self) -> None:
        """The same recording gives the same numbers."""
        same = np.array_equal(self.split(_recording()[0]), self.split(_recording()[0]))
        expect(same, "Its numbers change from one run to the next. Keep a recording's memory in `start`.")

    def check_chunks(self) -> None:
        """A radar keeps its number from one chunk to the next."""
        recording, truth = _recording()
        cut = np.flatnonzero(truth != truth[0])[len(truth) // 8]  # The other radar leads the second chunk.
        _expect_apart(self.split(_chunk(recording, slice(cut)), _chunk(recording, slice(cut, None))), truth)

    def check_sparse_recordings(self) -> None:
        """It takes tiny recordings, missing measurements and an empty library."""
        for train in (*radars.tiny(), *radars.assorted()[-3:]):
            self.split(train, known=False)

    def check_input_untouched(self) -> None:
        """It does not write to what it is given."""
        recording = _recording()[0]
        copy = deepcopy(recording)
        self.split(recording)
        expect_untouched(recording, copy)


def _recording() -> tuple[Train, Ints]:
    """Two radars at once, and which of them sent each pulse."""
    noise = replace(radars.LIGHT_NOISE, pulses=2000, spurious=0)
    both = Trains.concat([radars.heard(radar, 1, seed=0, noise=noise) for radar in (0, 1)])
    rows = both.toa_us.argsort(kind="stable")[: np.count_nonzero(both.toa_us < DURATION_US)]
    merged = Train(both.toa_us, **both.measurements, origin_ns=0)
    return _chunk(merged, rows), np.repeat([0, 1], both.lengths)[rows]


def _chunk(pulses: Train, rows: slice | Ints) -> Train:
    part = pulses.part(rows)
    return replace(part, toa_us=part.toa_us - part.toa_us[0], origin_ns=round(part.toa_us[0] * 1000))


def _expect_apart(numbers: Ints, truth: Ints) -> None:
    usual = []
    for radar in np.unique(truth):
        own = numbers[truth == radar]
        usual.append(np.median(own))  # A number that most of the pulses have is their median.
        expect(usual[-1] >= 0, "It takes a plain radar for clutter.")
        expect(np.mean(own == usual[-1]) >= LEAST_TOGETHER, "It gives one radar's pulses several numbers.")
    expect(len(set(usual)) == len(usual), "It gives two radars the same number.")
