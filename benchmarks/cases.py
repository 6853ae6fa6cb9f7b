"""Random libraries, and trains simulated from them with the truth beside them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.evaluation.paper import paper_radars
from workbench.pri import (
    Dwell,
    Emitter,
    Fixed,
    Jittered,
    Mode,
    Noise,
    Pri,
    Range,
    Sliding,
    Staggered,
    Wobulated,
)
from workbench.pri.simulation import simulate
from workbench.pulses import Ints, Trains

SCENARIOS = {
    "paper": Noise(pulses=300, missing=0.2, spurious=0.2, toa_error_us=2.0),
    "short": Noise(pulses=30, missing=0.2, spurious=0.2, toa_error_us=2.0),
    "harsh": Noise(pulses=150, missing=0.5, spurious=1.0, toa_error_us=2.0),
    "mixed": Noise(pulses=(40, 400), missing=(0.0, 0.6), spurious=(0.0, 1.0), toa_error_us=(0.1, 3.0)),
}

PAPER_RADARS = paper_radars(tolerance=0.01)  # Harder than the paper's: each unit's clock is up to 1% off.

KIND_SHARES = {"staggered": 8, "fixed": 3, "dwell": 3, "jittered": 2, "sliding": 2, "wobulated": 2}
RADAR_BANDS_MHZ = [(1215, 1400), (2700, 3100), (5250, 5850), (9000, 9500)]
TOLERANCE = 0.002
TWIN_SHARE = 0.3  # Of staggers: an earlier one in another order, or with one level moved.
LEAST_DIFFERENCE = 0.015  # Modes closer than this in every interval count as one,
LEAST_JITTERED_DIFFERENCE = 0.08  # and jitter hides a larger difference.


class Cases(NamedTuple):
    trains: Trains
    truth: Ints
    """For each train, the index of the mode that sent it."""


def random_modes(count: int, seed: int = 0, rf_pw: bool = False) -> list[Mode]:
    """Modes of every kind, near twins among them. A longer list begins with the shorter one."""
    rng = np.random.default_rng(seed)
    kinds = [kind for kind, share in KIND_SHARES.items() for _ in range(share)]
    modes: list[Mode] = []
    long_staggers: list[Staggered] = []
    taken: dict[tuple[str, int], np.ndarray] = {}
    while len(modes) < count:
        pri = _random_pri(rng, kinds[rng.integers(len(kinds))], long_staggers)
        mode = Mode(pri=pri, **_random_rf_pw(rng) if rf_pw else {})
        if _claim(mode, taken):
            modes.append(mode)
            if isinstance(pri, Staggered) and len(pri.levels_us) >= 4:
                long_staggers.append(pri)
    return modes


def as_emitters(modes: Sequence[Mode], prefix: str = "radar") -> list[Emitter]:
    """One emitter for each mode, named after its index."""
    return [Emitter(name=f"{prefix}-{index:05d}", modes=(mode,)) for index, mode in enumerate(modes)]


def random_cases(modes: Sequence[Mode], count: int, noise: Noise, seed: int = 0) -> Cases:
    """`count` trains, each from a mode drawn at random."""
    return cases_of(modes, np.random.default_rng(seed).integers(len(modes), size=count), noise, seed)


def balanced_cases(modes: Sequence[Mode], each: int, noise: Noise, seed: int = 0) -> Cases:
    """`each` trains of every mode, as for training."""
    return cases_of(modes, np.repeat(np.arange(len(modes)), each), noise, seed)


def cases_of(modes: Sequence[Mode], truth: Ints, noise: Noise, seed: int = 0) -> Cases:
    """One train for each index in `truth`, in that order."""
    batches = [
        simulate(modes[index], int(count), noise, (seed, int(index)))
        for index, count in zip(*np.unique(truth, return_counts=True), strict=True)
    ]
    return Cases(Trains.concat(batches).take(truth.argsort(kind="stable").argsort()), truth)


def _random_pri(rng: np.random.Generator, kind: str, long_staggers: list[Staggered]) -> Pri:
    centre_us = 120 * (2500 / 120) ** rng.random()
    depth, steps = rng.uniform(0.05, 0.3), int(rng.integers(8, 41))
    levels_us = (centre_us * rng.uniform(0.65, 1.35, rng.integers(2, 9))).tolist()
    match kind:
        case "fixed":
            return Fixed(pri_us=centre_us, tolerance=TOLERANCE)
        case "jittered":
            return Jittered(mean_us=centre_us, jitter=depth, tolerance=TOLERANCE)
        case "wobulated":
            return Wobulated(mean_us=centre_us, depth=depth, steps=steps, tolerance=TOLERANCE)
        case "sliding":
            start_us, stop_us = centre_us * rng.permutation([0.7, rng.uniform(1, 2)])
            return Sliding(start_us=start_us, stop_us=stop_us, steps=steps, tolerance=TOLERANCE)
        case "dwell":
            counts = rng.integers(4, 17, len(levels_us[:5])).tolist()
            return Dwell(levels_us=levels_us[:5], pulses=counts, tolerance=TOLERANCE)
    if long_staggers and rng.random() < TWIN_SHARE:
        levels_us = _twin(rng, long_staggers[rng.integers(len(long_staggers))])
    return Staggered(levels_us=levels_us, tolerance=TOLERANCE)


def _twin(rng: np.random.Generator, original: Staggered) -> list[float]:
    levels_us = np.array(original.levels_us)
    if rng.random() < 0.5:
        rng.shuffle(levels_us)
    else:
        levels_us[rng.integers(len(levels_us))] *= 1 + rng.choice([-0.06, 0.06])
    return levels_us.tolist()


def _random_rf_pw(rng: np.random.Generator) -> dict[str, Range]:
    rf_mhz = rng.uniform(*RADAR_BANDS_MHZ[rng.integers(len(RADAR_BANDS_MHZ))])
    pw_us = 0.2 * 100 ** rng.random()
    return {"rf_mhz": Range(rf_mhz - 30, rf_mhz + 30), "pw_us": Range(0.8 * pw_us, 1.2 * pw_us)}


def _claim(mode: Mode, taken: dict[tuple[str, int], np.ndarray]) -> bool:
    """Note the mode as taken, unless it is so like an earlier one that nothing could tell them apart."""
    cycle_us = np.array(mode.pri.pattern().cycle_us)
    size, bands = len(cycle_us), np.ravel(mode.rf_bands + mode.pw_bands)
    earlier = taken.get((mode.pri.kind, size), np.empty((0, size + len(bands))))
    lows, highs = earlier[:, size::2], earlier[:, size + 1 :: 2]
    rivals_us = earlier[((lows <= bands[1::2]) & (bands[::2] <= highs)).all(axis=1), :size]
    rotations_us = cycle_us[np.add.outer(range(size), range(size)) % size]
    differences = np.abs(rivals_us[:, None] / rotations_us - 1).max(axis=2)
    if (differences < (LEAST_JITTERED_DIFFERENCE if mode.pri.jitter else LEAST_DIFFERENCE)).any():
        return False
    taken[mode.pri.kind, size] = np.vstack([earlier, [*cycle_us, *bands]])
    return True
