"""What a classifier is taught from: stored samples, topped up with simulated trains."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from workbench.errors import WorkbenchError
from workbench.pri import Mode, Noise, parse_mode
from workbench.pri.simulation import simulate
from workbench.pulses import Ints, Trains
from workbench.store import Database, Transaction, modes, samples, trains

TOP_UP_NOISES = (  # Used in turn. The wide ranges alone give too few clean trains, which are common in use.
    Noise(pulses=(100, 400), missing=(0.0, 0.6), spurious=(0.0, 0.6), toa_error_us=(0.1, 3.0)),
    Noise(pulses=(100, 400), missing=(0.0, 0.15), spurious=(0.0, 0.15), toa_error_us=(0.1, 3.0)),
)
SIMULATED_AT_ONCE = 50  # Each such block has its own seed, so a train is the same however many are asked for.
MOST_SIMULATED = 2**20  # For one mode.
TRAINS_AT_ONCE = 4000


class TrainingSet(NamedTuple):
    """Trains to learn from, by label and then by key.

    A sample's key is the id of its train. A mode's simulated train k has −(mode × MOST_SIMULATED + k).
    """

    keys: Ints
    labels: Ints
    """The emitters' ids."""

    def lacking_from(self, other: "TrainingSet") -> Ints:
        """The indices of the trains that `other` does not have, with that label."""
        if not len(other.keys):
            return np.arange(len(self.keys))
        order = other.keys.argsort(kind="stable")
        twin = order[np.searchsorted(other.keys, self.keys, sorter=order).clip(max=len(order) - 1)]
        return np.flatnonzero((other.keys[twin] != self.keys) | (other.labels[twin] != self.labels))

    def labels_taught_alike(self, other: "TrainingSet") -> Ints:
        """The labels that have the very same trains in both."""
        differing = [self.labels[self.lacking_from(other)], other.labels[other.lacking_from(self)]]
        return np.setdiff1d(self.labels, np.concatenate(differing))

    def take(self, chosen: ArrayLike | slice) -> "TrainingSet":
        rows = chosen if isinstance(chosen, slice) else np.asarray(chosen)
        return TrainingSet(self.keys[rows], self.labels[rows])

    def at_most(self, each: int) -> "TrainingSet":
        """No more than so many of one label, spread evenly over its trains."""
        first, stop = (self.labels.searchsorted(self.labels, side) for side in ("left", "right"))
        return self.take((np.arange(len(self.keys)) - first) % -((first - stop) // each) == 0)

    def by_whole_emitters(self, about: int) -> Iterator["TrainingSet"]:
        """Batches of about so many trains, which keep those of one label together."""
        starts = np.unique(self.labels.searchsorted(self.labels[::about])).tolist()
        return (self.take(slice(*run)) for run in pairwise([*starts, len(self.keys)]))


def check_top_up(top_up: int) -> None:
    if not 0 <= top_up < MOST_SIMULATED:
        raise WorkbenchError(f"top-up must be from 0 to {MOST_SIMULATED - 1:,}.")


def training_set_in(db: Transaction, top_up: int) -> TrainingSet:
    """An emitter with fewer than `top_up` samples gets the rest simulated, from each of its modes."""
    keys = {
        id: [np.sort(np.fromstring(listed, np.int64, sep=","))] for id, listed in samples.trains_in_use(db)
    }
    for mode_id, emitter_id in modes.live_ids(db):
        own = keys.setdefault(emitter_id, [np.empty(0, np.int64)])
        if len(own[0]) < top_up:
            own.append(-(mode_id * MOST_SIMULATED + np.arange(top_up - len(own[0]))))
    ids = sorted(keys)
    counts = [sum(map(len, keys[id])) for id in ids]
    flat = np.concatenate([np.empty(0, np.int64), *(part for id in ids for part in keys[id])])
    return TrainingSet(flat, np.repeat(np.array(ids, np.int64), counts))


def trains_of(database: Database, keys: Ints) -> Iterator[tuple[Ints, Trains]]:
    """The trains with these keys, in order, a batch at a time with its keys."""
    for start in range(0, len(keys), TRAINS_AT_ONCE):
        batch = keys[start : start + TRAINS_AT_ONCE]
        stored = batch > 0
        with database.reading() as db:
            found = trains.load(db, batch[stored].tolist())
            if not stored.all():
                found = Trains.concat([found, *_simulated(db, -batch[~stored])])
                if stored.any():
                    found = found.take(np.argsort(~stored, kind="stable").argsort())
        yield batch, found


def _simulated(db: Transaction, numbers: Ints) -> Iterator[Trains]:
    stored = modes.by_id(db, np.unique(numbers // MOST_SIMULATED).tolist())
    parsed = {id: (mode := parse_mode(each.definition), _seed(mode)) for id, each in stored.items()}
    places = (divmod(number, MOST_SIMULATED) for number in numbers.tolist())
    for (mode_id, block), run in groupby(places, lambda place: (place[0], place[1] // SIMULATED_AT_ONCE)):
        mode, seed = parsed[mode_id]
        made = simulate(mode, SIMULATED_AT_ONCE, TOP_UP_NOISES[block % len(TOP_UP_NOISES)], (seed, block))
        rows = [index % SIMULATED_AT_ONCE for _, index in run]
        yield made if rows == [*range(SIMULATED_AT_ONCE)] else made.take(rows)


def _seed(mode: Mode) -> int:
    """From what the mode does, so that neither its name nor the rest of the library changes its trains."""
    behaviour = mode.model_dump_json(include={"pri", "rf_mhz", "pw_us"}, exclude={"pri": {"prf_hz"}})
    return int.from_bytes(sha256(behaviour.encode()).digest()[:8])
