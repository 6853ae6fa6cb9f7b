"""What real receivers do to a train, beyond losing pulses and adding random ones."""

from collections.abc import Callable, Iterable

import numpy as np

from workbench.pulses import Floats, Train, Trains

Effect = Callable[[np.random.Generator, Floats, Floats], Floats]
"""Alters one train's arrival times. It is also given those of an unrelated train."""

UNIX_US = 1.8e15


def antenna_gaps(rng: np.random.Generator, toa_us: Floats, other_us: Floats) -> Floats:
    """The beam moves on one to four times, and returns at any phase."""
    return _paused(rng, toa_us, rng.integers(1, len(toa_us), rng.integers(1, 5)))


def bursts(rng: np.random.Generator, toa_us: Floats, other_us: Floats) -> Floats:
    """Only nine pulses come at a time."""
    return _paused(rng, toa_us, np.arange(9, len(toa_us), 9))


def tuning_away(rng: np.random.Generator, toa_us: Floats, other_us: Floats) -> Floats:
    """The receiver listens elsewhere for up to two fifths of the time, while the radar keeps its phase."""
    return toa_us[(toa_us / np.ptp(toa_us) * rng.uniform(2, 5) + rng.random()) % 1 > rng.uniform(0.1, 0.4)]


def double_reports(rng: np.random.Generator, toa_us: Floats, other_us: Floats) -> Floats:
    """Any share of the pulses is reported again, up to 2 µs later."""
    twice_us = toa_us[rng.random(len(toa_us)) < rng.random()]
    return np.concatenate([toa_us, twice_us + rng.uniform(0, rng.uniform(0, 2), len(twice_us))])


def coarse_steps(rng: np.random.Generator, toa_us: Floats, other_us: Floats) -> Floats:
    """The clock ticks every 1 to 10 µs."""
    step_us = rng.choice([1.0, 2.0, 5.0, 10.0])
    return np.floor(toa_us / step_us) * step_us


def unix_times(rng: np.random.Generator, toa_us: Floats, other_us: Floats) -> Floats:
    """The times were once stored as float64 µs since 1970."""
    return toa_us + UNIX_US - UNIX_US


def regular_clutter(rng: np.random.Generator, toa_us: Floats, other_us: Floats) -> Floats:
    """A radar with a fixed PRI adds a tenth to two fifths as many pulses."""
    pri_us = np.ptp(toa_us) / len(toa_us) / rng.uniform(0.1, 0.4)
    regular_us = np.arange(toa_us.min() + rng.uniform(0, pri_us), toa_us.max(), pri_us)
    return np.concatenate([toa_us, regular_us + rng.normal(0, 0.5, len(regular_us))])


def mode_change(rng: np.random.Generator, toa_us: Floats, other_us: Floats) -> Floats:
    """The train begins or ends in another mode, for up to two fifths as many pulses."""
    part_us = other_us[: int(len(toa_us) * rng.uniform(0.1, 0.4)) + 2]
    first_us, then_us = (toa_us, part_us) if rng.random() < 0.5 else (part_us, toa_us)
    return np.concatenate(
        [first_us, then_us - then_us.min() + first_us.max() + np.ptp(part_us) / len(part_us)]
    )


EFFECTS: tuple[Effect, ...] = (
    regular_clutter,
    tuning_away,
    mode_change,
    antenna_gaps,
    bursts,
    double_reports,
    coarse_steps,
    unix_times,
)


def affected(trains: Trains, effects: Iterable[Effect], chance: float = 1.0, seed: int = 0) -> Trains:
    """The arrival times of these trains, each altered by each effect with this chance."""
    rng, chosen = np.random.default_rng(seed), tuple(effects)

    def alter(train: Train) -> Floats:
        toa_us = train.toa_us
        for effect in chosen:
            if rng.random() < chance:
                toa_us = np.sort(effect(rng, toa_us, trains[int(rng.integers(len(trains)))].toa_us))
        return toa_us

    return Trains.from_toas(map(alter, trains))


def _paused(rng: np.random.Generator, toa_us: Floats, before: np.ndarray) -> Floats:
    pauses_us = np.zeros(len(toa_us))
    pauses_us[before] = np.ptp(toa_us) / len(toa_us) * 10 ** rng.uniform(1, 4, len(before))
    return toa_us + pauses_us.cumsum()
