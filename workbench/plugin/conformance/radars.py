"""The pulses that plugins are checked on: radars so unlike that any method should tell them apart."""

from dataclasses import replace

import numpy as np

from workbench.pri import Fixed, Mode, Noise, Staggered
from workbench.pri.simulation import simulate
from workbench.pulses import Ints, Train, Trains

MODES = [
    Mode(pri=Fixed(pri_us=310), rf_mhz=(1300,), pw_us=(20,)),
    Mode(pri=Staggered(levels_us=(730, 870)), rf_mhz=(2800,), pw_us=(4,)),
    Mode(pri=Staggered(levels_us=(1250, 1450, 1700)), rf_mhz=(9400,), pw_us=(0.5,)),
]
LABELS = np.array([7, 40, 2])  # Neither consecutive nor ascending, as in a library that has lived a while.
BEARINGS_DEG = (40.0, 150.0, 280.0)
POWERS_DB = (-30.0, -45.0, -60.0)
LIGHT_NOISE = Noise(pulses=(100, 160), missing=0.03, spurious=0.02, toa_error_us=0.3)


def heard(radar: int, count: int, seed: int, noise: Noise = LIGHT_NOISE) -> Trains:
    """Trains of one radar, with every measurement."""
    trains = simulate(MODES[radar], count, noise, (seed, radar))
    errors = np.random.default_rng(seed).normal(0, 0.5, (2, len(trains.toa_us)))
    return replace(trains, aoa_deg=BEARINGS_DEG[radar] + errors[0], pa_db=POWERS_DB[radar] + errors[1])


def labelled(each: int, seed: int, radars: slice = slice(None)) -> tuple[Trains, Ints]:
    chosen = range(len(MODES))[radars]
    return Trains.concat([heard(radar, each, seed) for radar in chosen]), LABELS[radars].repeat(each)


def assorted() -> list[Train]:
    """Trains of each radar and of none, long and short, some with no measurements and some with holes."""
    trains = list(labelled(3, seed=1)[0])
    holed = trains[0].measured("rf_mhz").copy()
    holed[::3] = np.nan
    clutter = Train(np.cumsum([0, *np.random.default_rng(0).exponential(500, 400)]))
    return [*trains, Train(trains[4].toa_us[:20].copy()), Train(trains[0].toa_us.copy(), holed), clutter]


def tiny() -> list[Train]:
    """Trains of no, one, two and three pulses, and one whose pulses all arrive at once."""
    return [Train(np.array(toa_us, np.float64)) for toa_us in ([], [0], [0, 310], [0, 730, 1600], [0, 0, 0])]
