"""The mode behind each train, from its pulses alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from workbench.estimation.bands import PW, RF, bands_of
from workbench.estimation.description import measured_levels, pri_of, supported
from workbench.estimation.groups import bandwidth_of, group_of
from workbench.estimation.search import Pattern, Search
from workbench.pri.emitter import Mode, parse_mode
from workbench.pri.values import Range, significant
from workbench.pulses import Ints, Train, Trains
from workbench.radar.measuring import measure
from workbench.timing.groups import GROUPED, describe_group
from workbench.timing.paths import Follower, Triggers
from workbench.timing.records import ROOM
from workbench.timing.survey import DISTANT_PAIR, FEWEST_TRIGGERS, LIKE_GROUP_US, SILENCE, survey_of

LOOKS = (500, 2500, ROOM)  # Triggers. A longer look is taken only if the last was inconclusive.
TYPICAL_SHARE = 0.7  # Of what it explains where it was found, a pattern must explain this much throughout.
HIDDEN_ERROR = 0.3  # Of the jitter. A smaller TOA error cannot be measured.
ANY_MEAN = 1.5  # Random triggers that only their group tells may come this much more or less often.


@dataclass(frozen=True)
class Estimate:
    """What one train says of its radar. Without a mode, only `reason` is filled."""

    mode: Mode | None
    reason: str | None = None
    """Why there is no mode."""
    frame_us: float | None = None
    """The time after which the intervals repeat. None if they never do."""
    mean_interval_us: float | None = None
    explained: int = 0
    """The pulses that follow the mode."""
    missing: float | None = None
    """The share of the radar's triggers that were lost, gaps between bursts aside."""
    spurious: float | None = None
    """Other pulses for each one explained."""
    toa_error_us: float | None = None
    """The standard deviation of an arrival time. None where wide jitter hides it."""
    notes: tuple[str, ...] = ()
    """Sentences about what the mode leaves out, such as an echo."""


class Found(NamedTuple):
    pattern: Pattern | None
    triggers: Triggers
    """Those to which it was fitted."""
    explained: Ints
    """The rows that it explains in the whole train."""

    @property
    def own(self) -> Ints:
        """Its triggers among `triggers`. With no pattern, all are."""
        return self.pattern.fit.explained if self.pattern else np.arange(len(self.triggers.rows))


def estimate(trains: Trains) -> list[Estimate]:
    """One estimate for each train."""
    return [_estimate(train) for train in trains]


def are_turning(trains: Trains) -> bool:
    """Whether most come in the passes of a beam."""
    passes = measure(trains)["passes"]
    return bool(2 * np.count_nonzero(passes > (len(trains) == 1)) > len(trains))


def find_pattern(
    train: Train, hint: Pattern | None = None, looks: Sequence[int] = LOOKS, turning: bool | None = None
) -> Found:
    """The train's start decides. For a weak signal, a long cycle or a change of mode, its middle does."""
    turning = are_turning(Trains.of([train])) if turning is None else turning
    follower, found = Follower(train), list[Found]()
    if follower.survey["step_us"] * SILENCE > follower.survey["typical_us"] and np.diff(train.toa_us).all():
        follower.survey["step_us"] = 0  # It is the radar's own, as in levels of 100, 300 and 500 µs.
    for look in looks:
        rows = min(round(look * follower.survey["group_size"]), len(train), ROOM)
        first = (len(train) - rows) // 2 if found else 0
        search = Search(follower, triggers := follower.take(first, first + rows), turning)
        pattern = search.best(hint) if len(triggers.rows) >= FEWEST_TRIGGERS else None
        if (
            pattern
            and (echo_us := pattern.fit.levels_us.min())
            < min(LIKE_GROUP_US, DISTANT_PAIR * 2 * pattern.fit.mean_us)
            and len(pattern.fit.levels) == 2
        ):
            follower.survey["group_us"] = (
                1.5 * echo_us
            )  # One that is heard too seldom for the survey to show it.
            search = Search(follower, triggers := follower.take(first, first + rows), turning)
            pattern = search.best()
        explained = triggers.pulses(pattern.fit.explained) if pattern else np.empty(0, np.int64)
        share = len(explained) / max(rows, 1)
        if pattern and rows < len(train):
            explained = np.concatenate(
                [each.pulses(fit.explained) for each, fit in follower.through_all(pattern.fit)]
            )
        found.append(Found(pattern, triggers, explained))
        sure = pattern and (search.is_settled(pattern) or share > TYPICAL_SHARE)
        if (
            rows == len(train)
            or (sure and len(explained) > (1 + TYPICAL_SHARE) / 2 * share * len(train))
            or (not pattern and found[1:])
        ):
            break
    return max(found[::-1], key=lambda each: len(each.explained) * (1 if each is found[-1] else 0.9))


def rough_pattern(train: Train) -> Pattern | None:
    """One that is quickly found, and is good enough to follow. It is never a dwell or a wave."""
    follower = Follower(train)
    triggers = follower.take(0, round(LOOKS[0] * follower.survey["group_size"]))
    search = Search(follower, triggers, turning=False, least_gain=0.0)
    return search.rough() if len(triggers.rows) >= FEWEST_TRIGGERS else None


def mode_of(found: Found, train: Train, starts: Sequence[int] = ()) -> Mode | None:
    """None for random pulses. If the train pools several, `starts` are the rows where they begin."""
    triggers, own = found.triggers, found.own
    group = group_of(train, triggers.rows[own], triggers.sizes[own])
    if found.pattern:
        pri = pri_of(found.pattern, triggers)
    elif group and train.rf_mhz is not None and len(own) > LOOKS[0] / 5:
        pri = {
            "kind": "any",
            "mean_us": Range(round(triggers.gap_us / ANY_MEAN, 1), round(triggers.gap_us * ANY_MEAN, 1)),
        }
    else:
        return None
    rows = found.explained if found.pattern else np.arange(len(train))
    level_db = train.measured("pa_db")  # Weak pulses are measured badly.
    each = [
        own[~(level_db[own] < np.median(level_db[own]))]
        for own in np.split(rows, np.searchsorted(rows, starts))
        if len(own)
    ]
    fields: dict[str, Any] = {
        quantity.name: bands_of(quantity, [train.measured(quantity.name)[part] for part in each])
        for quantity in ((RF,) if group else (RF, PW))
    }
    fields |= {} if group else bandwidth_of(train, np.concatenate(each))
    return parse_mode({"pri": pri, "group": group, **fields})


def _estimate(train: Train) -> Estimate:
    found = find_pattern(train)
    triggers, explained = found.triggers, len(found.explained) or len(train)
    if len(triggers.rows) < FEWEST_TRIGGERS:
        return Estimate(
            None, f"too few pulses: a pattern needs at least {FEWEST_TRIGGERS} at different times"
        )
    if not (mode := mode_of(found, train)):
        return Estimate(None, "no pattern fits better than random pulses do")
    notes = (
        describe_group(train, survey_of(train)["group_us"])
        if triggers.sizes[found.own].mean() >= GROUPED
        else ()
    )
    if not found.pattern:
        return Estimate(
            mode, mean_interval_us=significant(triggers.gap_us, 3), explained=explained, notes=notes
        )
    fit = found.pattern.fit
    levels_us, errors_us = measured_levels(fit, triggers)
    frame_us, error_us = (
        float(levels_us @ fit.counts),
        errors_us.min() / math.sqrt(len(fit.links)) if len(levels_us) > 1 else errors_us[0],
    )
    toa_error_us = math.sqrt(
        max(fit.link_var - (fit.jitter * fit.mean_us) ** 2 * bool(mode.pri.jitter), 0.0) / 2
    )
    hidden = mode.pri.jitter and toa_error_us < HIDDEN_ERROR * fit.jitter * np.median(levels_us)
    return Estimate(
        mode=mode,
        frame_us=None if fit.random_order or mode.pri.kind == "jittered" else supported(frame_us, error_us),
        mean_interval_us=supported(frame_us / fit.counts.sum(), error_us),
        explained=explained,
        missing=round(1 - fit.heard, 2),
        spurious=round(len(train) / explained - 1, 2),
        toa_error_us=None if hidden else significant(toa_error_us, 2),
        notes=notes,
    )
