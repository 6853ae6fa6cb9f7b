"""The receiver's gain, as the radars of its site show it. A step that they share is no radar's own."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from statistics import median_high, median_low
from typing import NamedTuple, Protocol

from workbench.monitoring.levels import (
    STEADY_DB,
    Reading,
    Step,
    is_under_way,
    slide_db,
    spread_db,
    top_db,
)
from workbench.monitoring.minutes import Minute
from workbench.monitoring.news import BREAK_S, FEWEST_CHANGED, LASTING_S, VOLUME_S
from workbench.monitoring.succession import may_have_sent
from workbench.text.times import Period

MINUTE_S = 60.0
MOST_REFERENCES = 20  # Enough for a median. With all, the work would grow with the square of the radars.


class Neighbours(Protocol):
    def heard_during(self, *periods: Period) -> Iterable[Sequence[Sequence[Minute]]]:
        """For each other track that was heard in all of them, oldest first: its minutes in each."""


class Reference(NamedTuple):
    """Another radar that was heard both before and after a step."""

    step_db: float
    is_steady: bool
    """If not, its step is known only once it has had time for a whole volume scan."""


def gain_step_db(step: Step, latest: Minute, site: Neighbours) -> float | None:
    """How much of a radar's step is the receiver's. None if the other radars cannot tell that yet."""
    references = list(islice(_references(step, latest, site), MOST_REFERENCES))
    if sum(each.air_s for each in step.after) >= VOLUME_S:
        return _shared_db([step.size_db, *(each.step_db for each in references)])
    # So soon, it can be told only if it makes no difference whether the unsteady ones stayed or stepped.
    stayed_db, stepped_db = (
        _shared_db([step.size_db, *(each.step_db if each.is_steady else guess_db for each in references)])
        for guess_db in (0.0, step.size_db)
    )
    return stayed_db if step.is_beyond(stayed_db) == step.is_beyond(stepped_db) else None


def _shared_db(steps_db: list[float]) -> float:
    """The median step, with one vote for a receiver that has not changed, which also wins a tie.

    So steps of (10, 10) give 10, whereas (10, 0) and a lone (10) give 0. A small result is only fading.
    """
    votes_db = [0.0, *steps_db]
    low_db, high_db = median_low(votes_db), median_high(votes_db)
    shared_db = min(max(0.0, low_db), high_db)
    return shared_db if abs(shared_db) >= STEADY_DB else 0.0


def _references(step: Step, latest: Minute, site: Neighbours) -> Iterator[Reference]:
    """Boats are left out, and so are the stray parts of the radar itself, which step whenever it does."""
    last_old, first_new = step.before[-1], step.after[0]
    if first_new.first_s - last_old.first_s > last_old.air_s + BREAK_S:
        old_until_s, new_from_s = last_old.first_s + last_old.air_s, first_new.first_s - MINUTE_S
    else:  # The change came within one of these two minutes, so another radar's may hold both levels.
        old_until_s, new_from_s = last_old.first_s, first_new.first_s + MINUTE_S / 2
    old_period = Period(step.before[0].first_s - MINUTE_S, old_until_s)
    for earlier, later in site.heard_during(old_period, Period(first_new.first_s - MINUTE_S, latest.last_s)):
        old = [each for each in earlier if each.last_s > step.before[0].first_s]
        before = _readings([each for each in old if each.last_s <= old_until_s] or old)
        after = _readings([each for each in later if each.first_s >= new_from_s])
        is_radar = sum(each.pulses for each in (*old, *later)) >= FEWEST_CHANGED
        if not (before and is_radar) or may_have_sent([latest], later[-1], latest.pulses):
            continue
        if not after:
            if latest.last_s - later[-1].last_s < LASTING_S:  # Its next minute may be about to begin.
                yield Reference(0.0, is_steady=False)
        elif not is_under_way(before + after) and min(slide_db(before), slide_db(after)) < STEADY_DB:
            is_steady = max(spread_db(before), spread_db(after)) < STEADY_DB
            yield Reference(top_db(after) - top_db(before), is_steady)


def _readings(minutes: Sequence[Minute]) -> list[Reading]:
    return [reading for each in minutes if (reading := Reading.of(each))]
