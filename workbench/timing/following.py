"""Following a cycle through the triggers: the forward algorithm, summed over every choice of true ones.

A token is one hypothesis of when the next trigger is due, with a Kalman filter of that time. Where a trigger
falls near it, it bears a child that has heard that trigger, and it also goes on as if that were clutter.
Children in one state of the cycle merge, and tokens far behind the best are dropped. The radar may stop, and
start again at any level. Weights are odds against clutter, and are rescaled before they overflow.
"""

import math

from workbench.compiled import inner
from workbench.timing.evidence import quick_decay
from workbench.timing.records import LONGEST_LINK, NONE, ROOM, Record, Records, Scratch
from workbench.timing.survey import SILENCE

EXACTLY, AT_LEAST = range(2)
QUICK, CAREFUL, RIGID = range(3)
"""The looks. In the last, the radar keeps its phase even where another's triggers would suit the cycle."""
BEAMS = (0.01, 0.0005, 0.0005)  # Of the best token's weight, in each look.
ABSENT = 1e-3  # The chance, at each trigger, that the radar stops for a long time, or starts after one.
LOST = 0.1  # When the best token's run of losses is this unlikely, fresh starts are tried beside it.
ANY_COUNT = ROOM  # As a level's most, this says that nothing is known, and so nothing is counted.
LEAST_SWITCH = 0.05  # The chance that a dwell of unknown count ends here. A smaller one would leave the beam.
MOST_SEQUENCES = 64  # More ways than this to span some levels in random order are lumped into one.
BELL = math.sqrt(11.0)  # (1 − (z / BELL)²)⁴ is close to a Gaussian, has its variance, and ends.
EDGE = 2.5  # Deviations of TOA error over which the edge of a uniform jitter fades, each way.
RESCALE = 1e100
MEMORY = 4  # Intervals. After so many, a token whose window is as wide as an interval is due at any time.
USUAL_SHARE = 0.4  # To hear fewer of a radar's triggers, or to explain fewer of a train's, grows less likely.
LONGER_RUNS = 3.0  # One run of losses in twenty is this many times as long as their mean.
LOOK_AHEAD = 4  # Triggers, one of which must bear out a fresh start.
MANY_LEVELS = 10  # A fresh start is shared among the levels. With more than this, the beam is widened for it.


@inner
def follow(fit: Record, scratch: Scratch, first: int, stop: int, least_score: float) -> bool:
    """Score the cycle on these triggers with its present values. Gives whether that is over `least_score`.

    If so, the fit gets the score, and the links of the likeliest path.
    """
    triggers, tokens, born, chance = scratch.triggers, scratch.tokens, scratch.born, scratch.chance
    patience, rate, per_clutter = _tabulate_losses(chance, fit), fit.heard / fit.pace_us, 1 / fit.clutter
    # Where most triggers are lost, a path must span longer runs of losses, and each is a less likely one.
    further = LONGER_RUNS * max(1 / fit.heard - 1 / USUAL_SHARE, 0.0) * forgets_phase(fit)
    memory, patience = min(MEMORY + further, LONGEST_LINK - 1), 1 if fit.look else patience
    beam = BEAMS[CAREFUL if further and fit.random_order else fit.look]
    per_shortest, start_share = 1 / fit.shortest_us, min(MANY_LEVELS / fit.size, 1.0)
    waiting, absent, idle_link = 1.0, ABSENT, NONE  # The radar is due at some time, or is not being heard.
    live, live_link, rescaled = 0.0, NONE, 0.0
    top_weight, top_due_us, top_steps = 0.0, 0.0, 0
    held_us, loose = phase_held_us(fit, triggers), 1 / RESCALE**0.5 if fit.look == RIGID else 1.0
    # A wrong token may wait out a rest.
    eagerness = 2.0 if fit.pace_us == fit.mean_us else 1 / BEAMS[CAREFUL]
    slipping, count, linked = fit.slipping * loose, 0, 0

    for trigger in range(first, stop):
        now_us, sparse_us = triggers.toa_us[trigger], triggers.sparse_us[trigger]
        if sparse_us > triggers.gap_us:
            freed = live * (1.0 if sparse_us > held_us else slipping)
            waiting, idle_link = (
                waiting + absent + freed,
                live_link if freed > waiting + absent else idle_link,
            )
        elif trigger > first:
            waiting *= quick_decay(rate * (now_us - triggers.toa_us[trigger - 1]))
        start = (waiting + ABSENT * absent) * min(rate * sparse_us, 1.0) * per_clutter
        behind = top_steps + int(min(max(now_us - top_due_us, 0.0) * per_shortest + 0.5, LONGEST_LINK))
        least = beam * max(
            top_weight * chance[EXACTLY, min(behind, LONGEST_LINK)],
            start * start_share * (fit.clutter if sparse_us > triggers.gap_us else 1.0),
        )

        kept = children = place = 0
        before, before_link = live, live_link
        live = top = top_weight = 0.0
        while place < count:
            token, place = tokens[place], place + 1
            while token.weight * chance[EXACTLY, token.steps] > least:
                late_us = now_us - token.due_us
                if late_us >= token.reach_us:
                    if token.extended:
                        break
                    # The phase is lost.
                    if token.steps >= memory and BELL**2 * 4 * token.var > fit.mean_us**2:
                        mass = token.weight * chance[AT_LEAST, token.steps + 1]
                        waiting, idle_link = (
                            waiting + mass,
                            token.link if mass > waiting + absent else idle_link,
                        )
                        break
                    count = _step(tokens, count, token, fit)
                    continue
                if late_us > -token.reach_us:
                    odds = (
                        chance[EXACTLY, token.steps] * _density(token, late_us, triggers.step_us) * sparse_us
                    )
                    if token.weight * odds * per_clutter > least and linked + children < len(scratch.links):
                        children = _bear(
                            scratch,
                            children,
                            linked,
                            token,
                            fit,
                            trigger,
                            odds,
                            token.weight * token.owed * odds * per_clutter,
                        )
                    if 2 * token.reach_us > fit.shortest_us and not token.extended and count < len(tokens):
                        # Its next window opens before this one closes.
                        tokens[count], token.extended = (token, True)
                        tokens[count].extended, tokens[count].reach_us, count = False, -math.inf, count + 1
                mass = token.weight * chance[AT_LEAST, token.steps] * (not token.extended)
                live += mass
                if mass > top:
                    top, live_link, top_weight, top_due_us, top_steps = (
                        mass,
                        token.link,
                        token.weight,
                        token.due_us,
                        token.steps,
                    )
                if kept < place - 1:
                    tokens[kept] = token
                kept += 1
                break

        count, linked, heard, heard_link, most = kept, linked + children, 0.0, NONE, 0.0
        for child in born[: min(children, len(tokens) - count)]:
            tokens[count], count, heard = child, count + 1, heard + child.weight
            if child.weight > most:
                most, heard_link = child.weight, child.link
        live += heard
        if most > top:
            top, live_link, top_weight, top_due_us, top_steps = most, heard_link, most, now_us, 0
        if top < eagerness * start or top_steps > patience:
            count = _start_afresh(tokens, count, fit, triggers, trigger, start, idle_link)
        if most * slipping > waiting + absent:
            idle_link = heard_link
        waiting, absent = waiting + heard * slipping, absent + heard * ABSENT * loose
        if loose < 1 and not kept + children and before * ABSENT > waiting + absent:
            waiting, idle_link = before * ABSENT, before_link
        if live > RESCALE:
            for token in tokens[:count]:
                token.weight /= RESCALE
            waiting, absent, live, top_weight = (
                waiting / RESCALE,
                absent / RESCALE,
                live / RESCALE,
                top_weight / RESCALE,
            )
            rescaled += math.log(RESCALE)

    as_clutter = math.log(fit.clutter) + 1 - fit.clutter - triggers.baseline
    score = rescaled + math.log(live + waiting + absent) + (stop - first) * as_clutter
    if score > least_score:
        fit.score, fit.tried = score, stop - first
        _trace(fit, scratch.links, live_link if live > waiting + absent else idle_link)
    return bool(score > least_score)


@inner
def forgets_phase(fit: Record) -> bool:
    """Whether its intervals are so random that a run of lost triggers hides when the next is due."""
    return bool(fit.random_order or fit.jitter * LONGEST_LINK > 1)


@inner
def phase_held_us(fit: Record, triggers: Record) -> float:
    """For how long without a trigger the radar should keep its phase. A rest of its own is no silence."""
    longest_us = 0.0
    for level in fit.level[: fit.size * (not fit.random_order)]:
        longest_us = max(longest_us, level.value_us)
    intervals = MEMORY if forgets_phase(fit) else LONGEST_LINK / 2
    return float(max(intervals * fit.mean_us, MEMORY * longest_us * (longest_us > SILENCE * triggers.gap_us)))


@inner
def _tabulate_losses(chance: Records, fit: Record) -> int:
    """Triggers are lost one by one, or for a while as the beam fades. Gives how many in a row are usual."""
    unheard, patience = 1.0, 0
    for steps in range(1, LONGEST_LINK + 1):
        fading = fit.fading / LONGEST_LINK
        chance[EXACTLY, steps] = (1 - fit.fading) * fit.heard * unheard + fading
        chance[AT_LEAST, steps] = (1 - fit.fading) * unheard + fading * (LONGEST_LINK + 1 - steps)
        patience, unheard = steps if unheard > LOST else patience, unheard * (1 - fit.heard)
    chance[EXACTLY, 0], chance[AT_LEAST, 0] = fit.heard, 1.0
    return patience


@inner
def _step(tokens: Records, count: int, token: Record, fit: Record) -> int:
    """Move the token on by one interval, and add one for each other way to go on. Gives the new count."""
    following = token.level + 1 if token.level + 1 < fit.size else 0
    if token.most_left:
        if not token.fewest_left and count < len(tokens):
            tokens[count] = token
            switch = LEAST_SWITCH if token.most_left == ANY_COUNT - 1 else 1 / (token.most_left + 1)
            tokens[count].weight *= max(switch, LEAST_SWITCH)
            tokens[count].owed *= min(switch / LEAST_SWITCH, 1.0)
            _enter(tokens[count], fit, following)
            token.weight, count = token.weight * token.most_left / (token.most_left + 1), count + 1
        token.fewest_left, token.most_left = (
            max(token.fewest_left - 1, 0),
            token.most_left - (token.most_left < ANY_COUNT - 1),
        )
        _advance(token, fit, fit.level[token.level].value_us, fit.level[token.level].own_var)
    elif not fit.random_order:
        _enter(token, fit, following)
    elif token.steps and float(fit.size) ** (token.steps + 1) > MOST_SEQUENCES:
        _advance(token, fit, fit.mean_us, fit.level_var)
    else:
        if float(fit.size) ** (token.steps + 2) > MOST_SEQUENCES and count < len(tokens):
            # Their sums will be lumped, so one token goes on for them all.
            tokens[count], token.extended = token, True
            _advance(tokens[count], fit, fit.mean_us, fit.level_var)
            tokens[count].reach_us, count = -math.inf, count + 1
        token.weight /= fit.size
        for number in range(1, min(fit.size, len(tokens) - count)):
            tokens[count] = token
            _enter(tokens[count], fit, number)
            count += 1
        _enter(token, fit, 0)
    return count


@inner
def _enter(token: Record, fit: Record, number: int) -> None:
    level = fit.level[number]
    token.level, token.fewest_left, token.most_left = number, level.fewest - 1, level.most - 1
    _advance(token, fit, level.value_us, level.own_var)


@inner
def _advance(token: Record, fit: Record, interval_us: float, own_var: float) -> None:
    """Jitter accumulates, and TOA error does not. A short level may stray by as many µs as a usual one."""
    jitter_us, blur_var = (
        max(fit.jitter, fit.finest) * max(interval_us, fit.pace_us),
        token.var + own_var + fit.error_var,
    )
    if fit.jitter > fit.finest and jitter_us**2 > 4 * blur_var and not (token.steps or fit.gaussian):
        token.flat_us = math.sqrt(3.0) * jitter_us
        token.reach_us = token.flat_us + EDGE * math.sqrt(blur_var + (jitter_us / 10) ** 2)
    else:
        token.flat_us, token.reach_us = 0.0, BELL * math.sqrt(blur_var + jitter_us**2)
    token.due_us, token.span_us = token.due_us + interval_us, token.span_us + interval_us
    token.var, token.steps = token.var + jitter_us**2 + own_var, token.steps + 1


@inner
def _density(token: Record, late_us: float, step_us: float) -> float:
    """Of hearing the trigger this late: a bell, or one uniform jitter. No clock tells more than its step."""
    if token.flat_us:
        inside = min((token.flat_us - abs(late_us)) / (token.reach_us - token.flat_us), 1.0)
        density = (0.5 + inside * (0.75 - 0.25 * inside**2)) / (2 * token.flat_us)
    else:
        per_us = 1 / token.reach_us
        density = (1 - (late_us * per_us) ** 2) ** 4 * (315 / 256) * per_us
    return float(density if density * step_us < 1 else 1 / step_us)


@inner
def _bear(
    scratch: Scratch,
    children: int,
    linked: int,
    token: Record,
    fit: Record,
    trigger: int,
    odds: float,
    weight: float,
) -> int:
    """Add the token's child, which has heard this trigger. Gives how many children there now are."""
    born, place = scratch.born, 0
    while place < children and not (fit.random_order or _same_state(born[place], token)):
        place += 1
    if place == len(born):
        return children
    child = born[place]
    if place == children:
        child.weight = child.flat_us = 0.0
    child.weight += weight
    if weight > child.flat_us:  # Until it is extended, this holds its likeliest parent's share.
        now_us, pull = scratch.triggers.toa_us[trigger], token.var / (token.var + fit.error_var)
        child.due_us, child.var = token.due_us + pull * (now_us - token.due_us), pull * fit.error_var
        child.flat_us, child.reach_us, child.span_us, child.owed = weight, -math.inf, 0.0, 1.0
        child.level, child.fewest_left, child.most_left = token.level, token.fewest_left, token.most_left
        child.steps, child.extended, child.start, child.start_level = 0, False, trigger, token.level
        child.link, link = linked + place, scratch.links[linked + place]
        link.before, link.start, link.end, link.steps = token.link, token.start, trigger, token.steps
        link.start_level, link.level, link.span_us, link.odds = (
            token.start_level,
            token.level,
            token.span_us,
            odds,
        )
        link.left = token.most_left if token.fewest_left == token.most_left else NONE
    return max(children, place + 1)


@inner
def _same_state(one: Record, other: Record) -> bool:
    """Counts that are only loosely known are not told apart, or each fresh start would live for ever."""
    leeway = min(one.most_left - one.fewest_left, other.most_left - other.fewest_left)
    same_counts = one.most_left == other.most_left and one.fewest_left == other.fewest_left
    return bool(one.level == other.level and (same_counts or leeway * LEAST_SWITCH > 1))


@inner
def _start_afresh(
    tokens: Records, count: int, fit: Record, triggers: Record, trigger: int, weight: float, link: int
) -> int:
    """Add a token for each level that could have ended at this trigger. Gives the new count."""
    for number in range(min(1 if fit.random_order else fit.size, len(tokens) - count)):
        if fit.size == 1 or fit.random_order or _goes_on(fit, number, triggers, trigger):
            token, level = tokens[count], fit.level[number]
            token.weight = (
                weight if fit.random_order else weight * (level.fewest + level.most) / (2 * fit.intervals)
            )
            token.due_us, token.var, token.owed = triggers.toa_us[trigger], fit.error_var, 1.0
            token.reach_us, token.span_us, token.steps, token.extended = -math.inf, 0.0, 0, False
            token.level, token.fewest_left, token.most_left = number, 0, level.most - 1
            token.start, token.start_level, token.link, count = trigger, number, link, count + 1
    return count


@inner
def _goes_on(fit: Record, number: int, triggers: Record, trigger: int) -> bool:
    """Whether a later trigger lies one or two intervals from this one, if it ends this level."""
    level, then = fit.level[number], fit.level[number + 1 if number + 1 < fit.size else 0]
    last = (
        then if then.most > 1 else fit.level[number + 2 if number + 2 < fit.size else number + 2 - fit.size]
    )
    one_us, two_us, held_us = then.value_us, then.value_us + last.value_us, level.value_us * (level.most > 1)
    blur_var, jitter_var = 2 * fit.error_var + then.own_var, max(fit.jitter, fit.finest) ** 2
    found = False
    for later in range(trigger + 1, min(trigger + 1 + LOOK_AHEAD, triggers.count)):
        gap_us = triggers.toa_us[later] - triggers.toa_us[trigger]
        off_us = min(
            abs(gap_us - one_us), abs(gap_us - two_us), abs(gap_us - held_us), abs(gap_us - 2 * held_us)
        )
        found |= off_us**2 < 9 * (blur_var + jitter_var * gap_us**2)
    return found


@inner
def _trace(fit: Record, links: Records, last: int) -> None:
    """Copy the path that ends with this link into the fit, in order."""
    fit.links, fit.hits, link = 0, 0, last
    while link != NONE:
        fit.links, link = fit.links + 1, links[link].before
    for place in range(fit.links - 1, -1, -1):
        fit.link[place], last = links[last], links[last].before
    for place in range(fit.links):
        fit.hits += 1 + starts_afresh(fit, place)


@inner
def starts_afresh(fit: Record, place: int) -> bool:
    """Whether a link of the path begins a run of its own."""
    return bool(place == 0 or fit.link[place].start != fit.link[place - 1].end)
