"""The search for the pattern that best explains some triggers.

Several cheap methods make guesses. Each guess is fitted in the same way, and the fit with most evidence wins.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from workbench.estimation.dwells import (
    LEAST_MEAN_COUNT,
    counts_on_path,
    dwell_in_cycle,
    levels_in_turn,
    with_held_steps,
)
from workbench.estimation.guesses import (
    LEVEL_RANGE,
    MOST_LEVELS,
    MOST_SHUFFLED,
    OWN,
    SUBMULTIPLE,
    WIDEST_JITTER,
    Guess,
    describe,
)
from workbench.estimation.waves import (
    Wave,
    smoothest_chain,
    smoothest_turn,
    wave_of,
    waves_in_cycle,
    waves_in_train,
    with_other_steps,
)
from workbench.pri.kinds import LONGEST_CYCLE
from workbench.pri.values import LARGEST, SMALLEST
from workbench.pulses import Floats
from workbench.timing.fitting import FADE, FINEST, USUAL_ERROR, VALUE_COST
from workbench.timing.following import ANY_COUNT, CAREFUL, QUICK, USUAL_SHARE
from workbench.timing.paths import Fit, Follower, Triggers
from workbench.timing.periods import Lags, recurring_lags
from workbench.timing.records import LEVEL, LINK, NONE
from workbench.timing.survey import FEWEST_TRIGGERS, SILENCE

LEAST_EVIDENCE, LEAST_GAIN = 8.0, 0.04  # Nats, in all and for each trigger. Random pulses seldom reach both.
NEAR_BEST = 0.8  # Of the best score. A fit with less cannot catch up by converging,
HOPELESS = 0.25  # and one with less than this cannot by being refined in any way.
FORESEEN = 0.3  # In random order, knowing the last level leaves more than this share of the wrong guesses.
FRAMES_TRIED, BURSTS_TRIED, LONGEST_REPEAT = 5, 3, 64
# Of the mean gap: how far equal intervals may differ, until a fit has shown it.
WIDTHS = (0.004, 0.015, 0.05)
# A close fit that goes round so often, for most of the time, has no rival.
SETTLED_CYCLES, SETTLED_COVER = (4, 0.88)
SETTLED_HEARD = 0.7  # Half of a frame, taken for the whole, seems to lose up to half of its triggers.


class Pattern(NamedTuple):
    """A fitted cycle. Its fit's score has paid for every value in it."""

    fit: Fit
    wave: Wave | None = None

    @property
    def is_dwell(self) -> bool:
        return bool(self.fit.levels["most"].max() > 1)

    @property
    def width_us(self) -> float:
        """How far two of its equal intervals may differ."""
        return 3.5 * math.sqrt(self.fit.link_var + (FINEST * self.fit.levels_us.min() / 4) ** 2)


def best_of(*patterns: Pattern | None) -> Pattern | None:
    return max(filter(None, patterns), key=lambda pattern: pattern.fit.score, default=None)


def cycle_of(
    levels_us: Floats,
    counts: Sequence[tuple[int, int]] = ((1, 1),),
    jitter: float = 0.0,
    leeway: float = LEVEL_RANGE,
) -> Fit:
    """A cycle that is yet to be fitted, whose levels may move by the factor `leeway`."""
    levels = np.zeros(len(levels_us), LEVEL)
    levels["value_us"], levels["low_us"], levels["high_us"] = (
        levels_us,
        levels_us / leeway,
        np.maximum(levels_us, levels_us.mean() * (leeway > 1)) * leeway,
    )
    levels["fewest"], levels["most"] = np.transpose(counts)
    return Fit(levels, np.empty(0, LINK), False, False, 0.0, 0.0, WIDEST_JITTER, FINEST, jitter)


def _one_turn(cycle_us: Floats, width_us: float) -> Floats:
    """The shortest cycle that this one repeats, though some of its turns may lack a position."""
    times_us, frame_us = cycle_us.cumsum(), cycle_us.sum()
    for turns in range(len(cycle_us) * 3 // 2, 1, -1):
        phases_us = np.sort(times_us % (turn_us := frame_us / turns))
        firsts = np.flatnonzero(np.diff(phases_us, prepend=phases_us[-1] - turn_us) > width_us)
        if 0 < len(firsts) * turns <= 1.4 * len(cycle_us) and len(firsts) * width_us < turn_us / 4:
            return np.diff(phases_us[firsts], append=phases_us[firsts[0]] + turn_us)
    return cycle_us


def _is_shuffled(fit: Fit) -> bool:
    """Whether one level says little of the next. In several modes that take turns, it says nearly all."""
    links, size = fit.links, len(fit.levels) + 1
    kinds = np.where(links["steps"] == 1, links["level"], size - 1)  # The last kind spans a loss.
    pairs = (kinds[:-1] * size + kinds[1:])[links["end"][:-1] == links["start"][1:]]
    counts = np.bincount(pairs, minlength=size**2).reshape(size, size)
    blind = len(pairs) * (1 - np.bincount(kinds).max() / len(kinds))  # Wrong guesses of the next level.
    informed = len(pairs) - counts.max(axis=1).sum()
    return bool(blind < SETTLED_CYCLES * size or informed > FORESEEN * blind)


@dataclass
class Search:
    follower: Follower
    triggers: Triggers
    """Those that the follower took last."""
    turning: bool
    """Whether its bursts are the passes of a beam, and so are no groups with a rest."""
    least_gain: float = -math.inf
    """For each trigger. A guess that gains less at first is not improved."""
    top_score: float = 0.0

    def best(self, hint: Pattern | None = None) -> Pattern | None:
        """The likeliest pattern, if it is believable. A `hint` from other pulses is tried first."""
        best = hint and (
            self._wave(hint.wave)
            if hint.wave
            else self._fitted(replace(hint.fit, jitter=max(hint.fit.jitter, FINEST)))
        )
        # Dwells come first. Where the levels are in a ratio such as 3 to 4, one of them alone fits closely.
        if not (best and best.is_dwell and self.is_settled(best)):
            best = best_of(best, *map(self._simplest, filter(None, self._dwells(best, slice(1)))))
        for guesses in (
            self._repeats,
            self._frames,
            self._jitters,
            self._dwells,
            self._chained_dwells,
            self._waves,
            self._shuffles,
        ):
            guessed = guesses(best)
            while not (best and self.is_settled(best)) and (pattern := next(guessed, ...)) is not ...:
                # A cycle that is spelt out gains much from being made a dwell, unless one is known already.
                share = NEAR_BEST if best and best.is_dwell else 1 / 3
                if pattern and (not best or pattern.fit.score > share * best.fit.score):
                    best = best_of(best, self._simplest(pattern))
        best = best_of(best, *map(self._simplest, filter(None, self._rests(best, not self.turning))))
        return self._believed(best)

    def rough(self) -> Pattern | None:
        """The best of the first guesses."""
        best = None
        for pattern in chain(
            self._repeats(None), islice(self._frames(None), 2), islice(self._jitters(None), 1)
        ):
            if (best := best_of(best, pattern)) and self.is_settled(best):
                break
        return self._believed(best_of(best, *self._rests(best, long_bursts=False)))

    def _believed(self, best: Pattern | None) -> Pattern | None:
        enough = max(LEAST_EVIDENCE, LEAST_GAIN * len(self.triggers.toa_us))
        return best if best and best.fit.score >= enough else None

    def is_settled(self, pattern: Pattern) -> bool:
        """Whether it is needless to look for a better fit."""
        fit, triggers = pattern.fit, self.triggers
        heard_us = np.minimum(fit.links["span_us"], SILENCE * triggers.gap_us) @ (fit.links["steps"] < FADE)
        whole = fit.runs <= triggers.silent.sum() + 1 and heard_us > SETTLED_COVER * triggers.gap_us * len(
            triggers.toa_us
        )
        close = (
            fit.link_var < (2 * USUAL_ERROR * triggers.gap_us) ** 2
            and fit.jitter_var - 2 * fit.jitter_var_error < FINEST**2
        )
        often = fit.links["steps"].sum() > SETTLED_CYCLES * fit.counts.sum() and not fit.random_order
        return bool(
            whole
            and close
            and often
            and fit.heard > SETTLED_HEARD
            and fit.score > 3 * LEAST_EVIDENCE
            and fit.hits > USUAL_SHARE * len(triggers.toa_us)
        )

    # Fitting

    def _checked(self, fit: Fit, cost: float = 0.0, wave: Wave | None = None) -> Pattern | None:
        levels_us = fit.levels_us
        # The passes of a beam repeat their intervals. A group that comes whole each time need not.
        passes = self.turning and (
            fit.counts.sum() < FEWEST_TRIGGERS
            or np.diff(np.log(np.sort(levels_us.repeat(fit.levels["fewest"])))).min() < WIDTHS[1]
        )
        longest_us = SILENCE * self.triggers.gap_us if passes else LARGEST / 2
        if (
            len(fit.links) < 2
            or not max(2 * SMALLEST, fit.jitter * np.median(levels_us))
            < levels_us.min()
            <= levels_us.max()
            < longest_us
        ):
            return None
        cost += VALUE_COST * (len(levels_us) > 1)  # The length of a cycle is a value too.
        return Pattern(replace(fit, score=fit.score - cost), wave)

    def _finished(self, fit: Fit, slot: int) -> Fit:
        """Converged, if it could be the best so far."""
        if fit.score > NEAR_BEST * self.top_score:
            fit = self.follower.converged(slot)
            self.top_score = max(self.top_score, fit.score)
        return fit

    def _fitted(self, cycle: Fit, wave: Wave | None = None) -> Pattern | None:
        cost = 3 * VALUE_COST if wave else VALUE_COST * np.count_nonzero(cycle.levels["most"] > 1)
        best_gain = self.top_score / len(self.triggers.toa_us)
        fit = self.follower.fit(
            cycle,
            CAREFUL,
            best_gain / 6 if best_gain > 1 or cycle.levels["most"].max() == ANY_COUNT else -math.inf,
        )
        return self._checked(self._finished(fit, 0), cost, wave)

    def _described(
        self,
        guess: Guess,
        lag_us: float = 0.0,
        width_us: float = 0.0,
        cycle: Fit | None = None,
        look: int = CAREFUL,
    ) -> Pattern | None:
        scratch = self.follower.scratch
        if cycle:
            cycle.put(scratch["fits"][OWN])
        slot = describe(scratch, guess.value, float(lag_us), float(width_us), FINEST, look, self.least_gain)
        return None if slot == NONE else self._checked(self._finished(Fit.of(scratch["fits"][slot]), slot))

    def _wave(self, wave: Wave) -> Pattern | None:
        """With its mean and its swing regressed on the intervals heard."""
        best, jitter = None, USUAL_ERROR
        for _ in range(SETTLED_CYCLES):
            if abs(wave.swing_us) >= wave.mean_us:
                break
            pattern = self._fitted(cycle_of(wave.levels_us, jitter=jitter, leeway=1.0), wave)
            if not pattern or best_of(best, pattern) is best:
                break
            best, jitter, links = pattern, pattern.fit.jitter, pattern.fit.links
            if pattern.fit.score < HOPELESS * self.top_score:
                break
            running = np.append(0, np.tile(wave_of(wave.kind, wave.steps), 2).cumsum())
            heights = (
                running[links["level"] + wave.steps + 1]
                - running[(links["level"] - links["steps"]) % wave.steps + wave.steps + 1]
            )
            taken_us = self.triggers.toa_us[links["end"]] - self.triggers.toa_us[links["start"]]
            mean_us, swing_us = np.linalg.lstsq(np.column_stack([links["steps"], heights]), taken_us)[0]
            wave = wave._replace(mean_us=mean_us, swing_us=swing_us)
        return best

    def _dwell(self, levels_us: Floats, width_us: float) -> Pattern | None:
        """With each level held for as long as it was heard to be."""
        jitter = width_us / levels_us.min() / 4
        opened = self._fitted(cycle_of(levels_us, [(1, ANY_COUNT)], jitter))
        if not opened or opened.fit.score < HOPELESS * self.top_score:
            return None
        counts = counts_on_path(opened.fit)
        if not LEAST_MEAN_COUNT * len(counts) <= sum(most for _, most in counts) <= LONGEST_CYCLE:
            return None
        return self._fitted(cycle_of(opened.fit.levels_us, counts, opened.fit.jitter))

    def _simplest(self, pattern: Pattern) -> Pattern:
        """A shorter or a longer cycle, a dwell or a wave, in place of one that only resembles it."""
        for _ in range(SETTLED_CYCLES):
            earlier, pattern = pattern, best_of(pattern, *self._variants(pattern)) or pattern
            if pattern is earlier:
                break
        return pattern

    def _variants(self, pattern: Pattern) -> Iterator[Pattern | None]:
        fit, size = pattern.fit, len(pattern.fit.levels)
        if pattern.wave:
            yield from map(self._wave, () if self.is_settled(pattern) else with_other_steps(pattern.wave))
        if fit.jitter > 2 * FINEST and size > 1 and not fit.gaussian:
            yield self._fitted(replace(fit, gaussian=True), pattern.wave)
        if pattern.wave or fit.random_order:
            return
        if size > 1 and np.ptp(fit.levels_us) < pattern.width_us:
            yield self._fitted(cycle_of(np.array([fit.mean_us]), jitter=fit.jitter))
        # The rest may be clutter.
        if 1 < np.count_nonzero(held := fit.levels["most"] > LEAST_MEAN_COUNT) < size:
            held_us = dwell_in_cycle(fit.levels_us[held], pattern.width_us / 2)[0]
            yield self._dwell(held_us, pattern.width_us) if len(held_us) > 1 else None
        if (fit.levels["fewest"] < fit.levels["most"]).any() or fit.counts.sum() > MOST_LEVELS:
            return
        cycle_us, width_us = fit.levels_us.repeat(fit.levels["most"]), pattern.width_us
        if len(shorter_us := _one_turn(cycle_us, width_us)) < len(cycle_us):
            yield self._described(
                Guess.GIVEN, cycle=replace(cycle_of(shorter_us, jitter=fit.jitter), gaussian=fit.gaussian)
            )
        if longer_us := self._hidden_cycle(fit) if not pattern.is_dwell else None:
            yield self._fitted(cycle_of(np.array(longer_us), jitter=fit.jitter))
        smooth = smoothest_turn(cycle_us)
        for sureness in {min(2 * math.sqrt(size / len(fit.links)), 1.0), 1.0}:
            yield self._held(cycle_us, width_us * sureness, fit)
        if smooth:
            yield self._held(with_held_steps(*smooth, width_us), width_us, fit)
        yield from map(self._wave, waves_in_cycle(cycle_us, smooth))

    def _held(self, cycle_us: Floats, width_us: float, fit: Fit) -> Pattern | None:
        """The dwell that these intervals spell out, if it has fewer levels than the fit."""
        held_us, counts = dwell_in_cycle(cycle_us, width_us)
        if not 1 < len(counts) <= min(counts.sum() / LEAST_MEAN_COUNT, len(fit.levels) - 1):
            return None
        return self._fitted(cycle_of(held_us, [(count, count) for count in counts], fit.jitter))

    def _hidden_cycle(self, fit: Fit) -> list[float]:
        """The multiple of a cycle that best sorts its errors, by an analysis of variance. Or none."""
        links, size, toa_us = fit.links, len(fit.levels), self.triggers.toa_us
        runs = np.cumsum(np.append(True, links["start"][1:] != links["end"][:-1]))
        links = links[runs == np.bincount(runs).argmax()]
        places = (links["steps"].cumsum() + links["start_level"][0])[links["steps"] == 1]
        errors_us = (toa_us[links["end"]] - toa_us[links["start"]] - links["span_us"])[links["steps"] == 1]
        if len(errors_us) < 2 * SILENCE or errors_us.std() < FINEST * fit.levels_us.min():
            return []
        errors_us, best_us, most = errors_us - errors_us.mean(), [], VALUE_COST
        for period in range(2 * size, min(LONGEST_REPEAT, len(errors_us) // 2) + 1, size):
            counts = np.bincount(places % period, None, period).clip(min=1)
            means_us = np.bincount(places % period, errors_us, period) / counts
            if (
                surprise := (counts @ means_us**2 / errors_us.var() - period + size)
                / math.sqrt(2 * (period - size))
            ) > most:
                best_us, most = (np.resize(fit.levels_us, period) + means_us).tolist(), surprise
        return best_us

    # Guessing. Each takes the best pattern so far.

    def _widths_us(self, best: Pattern | None) -> list[float]:
        return [max(width * self.triggers.gap_us, 1.5 * self.triggers.step_us) for width in WIDTHS]

    def _repeats(self, best: Pattern | None) -> Iterator[Pattern | None]:
        """Where few triggers are lost, the gaps themselves repeat, however one of them varies."""
        gaps_us = np.diff(self.triggers.toa_us[:MOST_LEVELS])
        lags = np.arange(1, min(LONGEST_REPEAT, len(gaps_us) // 2) + 1)
        later_us = np.append(gaps_us, np.full(LONGEST_REPEAT, np.nan))[
            np.arange(len(gaps_us)) + lags[:, None]
        ]
        same = np.abs(later_us - gaps_us) < np.minimum(gaps_us, later_us) * WIDTHS[1] + self.triggers.step_us
        shares = same.sum(axis=1) / (len(gaps_us) - lags)
        if len(lags) and shares.max() > USUAL_SHARE:
            size = int(
                lags[
                    np.argmax(
                        shares
                        > shares.max()
                        - 1 / LONGEST_REPEAT
                        - 1 / math.sqrt(4 * len(gaps_us)) * (shares.max() < 0.95)
                    )
                ]
            )
            first = int(np.convolve(same[size - 1], np.ones(2 * size), "valid").argmax())
            yield self._described(Guess.GIVEN, cycle=cycle_of(gaps_us[first : first + size], jitter=FINEST))

    def _frames(self, best: Pattern | None, shortest_us: float = 0.0) -> Iterator[Pattern | None]:
        toa_us, gap_us = self.triggers.toa_us, self.triggers.gap_us
        starts = np.arange(min(len(toa_us), MOST_LEVELS))
        reach = max(len(starts) / 1.5, SETTLED_CYCLES * shortest_us / gap_us)
        frames = recurring_lags(toa_us, starts, gap_us, Lags(reach, SUBMULTIPLE, shortest_us, VALUE_COST))
        for lag_us, width_us in islice(frames, 1 if shortest_us else FRAMES_TRIED):
            for guess in (Guess.RECURRING, Guess.FRAME)[: 1 + self.turning]:
                yield self._described(guess, lag_us, max(width_us, self.triggers.step_us))

    def _rests(self, best: Pattern | None, long_bursts: bool) -> Iterator[Pattern | None]:
        """What fills the bursts may be only part of a frame that spans the silences too.

        Bursts of many triggers are mostly the passes of a beam, and are tried only with `long_bursts`.
        """
        silences_us = np.diff(self.triggers.toa_us)[self.triggers.silent[1:]]
        if (
            len(silences_us) > 2
            and (long_bursts or len(silences_us) * MOST_SHUFFLED >= len(self.triggers.toa_us))
            and not (best and best.fit.runs < len(silences_us) / 2)
        ):
            rest_us, most_us = float(np.quantile(silences_us, 0.2)), 4 * MOST_LEVELS * self.triggers.gap_us
            if rest_us < SETTLED_CYCLES * most_us:  # The search reaches no further.
                yield from self._frames(best, min(rest_us, most_us))

    def _jitters(self, best: Pattern | None) -> Iterator[Pattern | None]:
        yield (rough := self._described(Guess.JITTER))
        if rough and rough.fit.score > (best.fit.score / 2 if best else 0) and rough.fit.jitter > USUAL_ERROR:
            yield best_of(
                self._averaged(rough.fit),
                self._checked(self.follower.fit(replace(rough.fit, gaussian=True), CAREFUL), VALUE_COST),
            )

    def _averaged(self, fit: Fit) -> Pattern | None:
        """A uniform jitter's mean and width, averaged over the likelihood, in which its edges count."""

        def tried(mean_us: float, jitter: float) -> Fit:
            cycle = cycle_of(np.array([mean_us]), jitter=jitter, leeway=1.0)
            return self.follower.fit(replace(cycle, least_jitter=jitter, most_jitter=jitter))

        values, steps = np.array([fit.mean_us, fit.jitter]), np.array([fit.jitter / 10, 0.1])
        for axis, reach in ((1, 1.5), (0, 1.0), (1, 0.5), (0, 0.4)):
            trials = values * (1 + np.outer(np.arange(-3, 4) * reach, steps * (np.arange(2) == axis)))
            scores = np.array([tried(*each).score for each in trials])
            values = np.average(trials, axis=0, weights=np.exp(scores - scores.max()))
        return self._checked(tried(*values), VALUE_COST)

    def _dwells(self, best: Pattern | None, widths: slice = slice(1, None)) -> Iterator[Pattern | None]:
        gaps_us = np.where(self.triggers.silent[1:], np.nan, np.diff(self.triggers.toa_us))
        yield from self._dwells_among(gaps_us, self._widths_us(best)[widths])

    def _chained_dwells(self, best: Pattern | None) -> Iterator[Pattern | None]:
        """Where losses and clutter leave few gaps as they were sent."""
        indices, times_us = smoothest_chain(self.triggers.toa_us[:MOST_LEVELS])
        gaps_us = np.diff(times_us) / np.diff(indices)
        gaps_us[gaps_us > SILENCE * self.triggers.gap_us] = np.nan
        yield from self._dwells_among(gaps_us, self._widths_us(best)[:2])

    def _dwells_among(self, gaps_us: Floats, widths_us: list[float]) -> Iterator[Pattern | None]:
        for width_us in widths_us:
            if 1 < len(levels_us := levels_in_turn(gaps_us, width_us)) <= MOST_SHUFFLED:
                yield self._dwell(levels_us, width_us)

    def _waves(self, best: Pattern | None) -> Iterator[Pattern | None]:
        bursts = sorted(np.split(self.triggers.toa_us, np.flatnonzero(self.triggers.silent)), key=len)
        for burst_us in bursts[-BURSTS_TRIED:]:
            yield from map(self._wave, waves_in_train(burst_us) if len(burst_us) > 1 else ())

    def _shuffles(self, best: Pattern | None) -> Iterator[Pattern | None]:
        for width_us in self._widths_us(best):
            pattern = self._described(Guess.RANDOM_ORDER, width_us=width_us, look=QUICK)
            yield pattern if pattern and _is_shuffled(pattern.fit) else None
