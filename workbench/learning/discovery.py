"""Groups of trains that look like one radar.

A few trains are estimated, and their modes claim the trains that they fit, so most need no estimate.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from workbench.estimation.guesses import MOST_LEVELS, SUBMULTIPLE
from workbench.learning.pooling import ESTIMATE_SLACK, NO_MODE, Found, matches, parts_of, pool, traits_of
from workbench.pri.ambiguity import clashes
from workbench.pri.emitter import Mode
from workbench.pri.values import Range
from workbench.pulses import Ints, Train, Trains
from workbench.runtime.cores import results_of, usable_cores
from workbench.runtime.progress import Progress, unwatched
from workbench.timing.paths import Follower
from workbench.timing.periods import Lags, recurring_lags
from workbench.timing.survey import FEWEST_TRIGGERS

FEWEST_MEMBERS = 3  # Two strays may agree by chance.
# Seeds. Batches double, so a common radar is gone before they are large. Each takes a pass over all trains.
FIRST_BATCH, LARGEST_BATCH = 16, 512
MOST_FRUITLESS = 1000  # Seeds in a row. After that, no radar is likely to have one in 200 of the trains left.
MOST_ROUNDS = 3
CLOSE_GAPS = np.array([0.3, 0.5, 0.7])  # In mean gaps. A radar has fewer such gaps than noise has,
FEW_CLOSE = 2.0  # by this many standard deviations.
RF_REACH, PW_REACH = 1.05, 1.35  # Factors by which other units of a type may lie outside a seed's bands.

Estimates = dict[bytes, Found | None]
"""The mode of each set of members so far. Most sets stay the same from one round to the next."""


class Group(NamedTuple):
    members: Ints
    """Indices of trains, ascending."""
    mode: Mode


def group_trains(trains: Trains, progress: Progress = unwatched) -> list[Group]:
    """The groups, largest first. Trains that fit none are left out."""
    # The first modes each claimed what was left at the time. Now they compete for all the trains.
    estimates: Estimates = {}
    guesses = list(_first_modes(trains, estimates, progress))
    for _ in range(MOST_ROUNDS):
        claims = list(_claims(guesses, trains, np.arange(len(trains)), FEWEST_MEMBERS, estimates))
        earlier, guesses = len(guesses), [found for found, _ in claims]
        if len(guesses) == earlier:
            break
    groups = [Group(members, found.mode) for found, members in claims]
    return sorted(groups, key=lambda group: (-len(group.members), group.members[0]))


def _first_modes(trains: Trains, estimates: Estimates, progress: Progress) -> Iterator[Found]:
    """A mode for each seed that fits other trains too, estimated from all of them."""
    unclaimed = np.ones(len(trains), np.bool_)
    waiting = np.random.default_rng(0).permutation(len(trains))
    batch, fruitless = FIRST_BATCH, 0
    while len(waiting) and fruitless < MOST_FRUITLESS:
        seeds, tasks = [], (partial(_seed, trains.take([index])) for index in waiting[:batch])
        for done, seed in enumerate(results_of(tasks, usable_cores), len(trains) - len(waiting)):
            progress("Grouping trains", done, len(trains))
            seeds += [seed] if seed else []
        fruitless += batch
        for found, members in _claims(seeds, trains, np.flatnonzero(unclaimed), 2, estimates):
            unclaimed[members], fruitless = False, 0
            yield found
        earlier, waiting = len(waiting), waiting[batch:][unclaimed[waiting[batch:]]]
        enough = batch * len(waiting) // (earlier - len(waiting))  # To claim the rest at the same rate.
        batch = min(2 * batch, max(enough, FIRST_BATCH), LARGEST_BATCH)


def _seed(one: Trains) -> Found | None:
    return pool(one) if _is_regular(one[0]) else None


def _is_regular(train: Train) -> bool:
    """Whether pulses recur, or seldom come close together. This spares most trains of noise an estimate."""
    triggers = Follower(train).take(0, MOST_LEVELS)
    if (count := len(triggers.toa_us)) < FEWEST_TRIGGERS:
        return False
    chances, silences = 1 - np.exp(-CLOSE_GAPS), np.count_nonzero(triggers.silent)
    gaps = max(count - 1 - silences, 1)
    close = np.searchsorted(np.sort(np.diff(triggers.toa_us)), CLOSE_GAPS * triggers.gap_us)
    lacking = (gaps * chances - close) / np.sqrt(gaps * chances * (1 - chances))
    frames = recurring_lags(triggers.toa_us, np.arange(count), triggers.gap_us, Lags(count / 2, SUBMULTIPLE))
    return bool(silences > 1 or lacking.max() > FEW_CLOSE or any(frames))


def _claims(
    guesses: list[Found], trains: Trains, among: Ints, fewest: int, estimates: Estimates
) -> Iterator[tuple[Found, Ints]]:
    """The radars among the trains that these guesses fit, each estimated from its members."""
    if not guesses:
        return
    guesses = [guess._replace(mode=_widened(guess.mode)) for guess in guesses]
    fitting, rivals, means_us = matches(guesses, trains.take(among))
    families = np.append(_families([guess.mode for guess in guesses], fitting, rivals), NO_MODE)[fitting]
    groups, tasks = [], {}
    for family in np.unique(families[fitting != NO_MODE]):
        rows = np.flatnonzero(families == family)
        traits = traits_of(trains.take(among[rows]), means_us[rows])
        for part in parts_of(traits):
            members, hint = among[rows[part]], guesses[np.bincount(fitting[rows[part]]).argmax()]
            if len(members) >= fewest:
                groups.append(members)
                if members.tobytes() not in estimates:
                    tasks[members.tobytes()] = partial(pool, trains.take(members), traits[part], hint)
    estimates |= zip(tasks, results_of(tasks.values(), usable_cores), strict=True)
    yield from ((found, members) for members in groups if (found := estimates[members.tobytes()]))


def _families(modes: list[Mode], fitting: Ints, rivals: Ints) -> Ints:
    """A number for each mode, the same for modes that cannot be told apart, on paper or by their trains."""
    pairs = [(clash.first, clash.second) for clash in clashes(modes, slack=ESTIMATE_SLACK)]
    for mode in np.unique(fitting[fitting != NO_MODE]).tolist():
        own = rivals[fitting == mode]
        if np.mean(own != NO_MODE) > 0.5:
            pairs.append((mode, int(np.bincount(own[own != NO_MODE]).argmax())))
    families = np.arange(len(modes))
    for first, second in pairs:
        if families[first] != families[second]:
            families[families == families[second]] = families[first]
    return families


def _widened(mode: Mode) -> Mode:
    rf_mhz = tuple(Range(low / RF_REACH, high * RF_REACH) for low, high in mode.rf_bands)
    pw_us = tuple(Range(low / PW_REACH, high * PW_REACH) for low, high in mode.pw_bands)
    return mode.model_copy(update={"rf_mhz": rf_mhz, "pw_us": pw_us})
