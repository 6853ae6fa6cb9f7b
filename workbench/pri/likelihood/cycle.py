"""The mode in hand, unrolled into the intervals of one cycle."""

from workbench.compiled import inner
from workbench.pri.likelihood.catalogue import Catalogue
from workbench.pri.likelihood.pairs import cell_of
from workbench.pri.likelihood.records import REACH, Record

LEAST_SLACK = 1e-5  # No two crystals agree better.
GUESS_SLACK = 0.005  # A level that was read off the train may be this far out.
WINDOW_DEVIATIONS = 2.5
LEAST_ERROR, MOST_ERROR = 2e-5, 0.06  # The TOA error that may be fitted, as a fraction of the mean interval.


@inner
def assumed_error_us(mean_us: float) -> float:
    """The TOA error to look with before it is measured: that of a poor receiver, if the PRI leaves room."""
    return min(2.5 + 0.001 * mean_us, 0.03 * mean_us)


@inner
def load_cycle(cycle: Record, catalogue: Catalogue, mode: Record) -> None:
    """Start from the middle of each level's range and the top of each count's."""
    cycle.levels = mode.stop_level - mode.first_level
    cycle.deviation, cycle.gaussian = mode.deviation, mode.gaussian
    cycle.slack = max(mode.tolerance + mode.rounding, GUESS_SLACK if mode.ranged else LEAST_SLACK)
    for level in range(cycle.levels):
        row = mode.first_level + level
        cycle.level_us[level] = (catalogue.levels_us[row, 0] + catalogue.levels_us[row, 1]) / 2
        cycle.repeats[level] = catalogue.repeats[row, 1]
    unroll(cycle)


@inner
def unroll(cycle: Record) -> None:
    """Bring the positions up to date with the levels and their counts."""
    size, frame_us = 0, 0.0
    for level in range(cycle.levels):
        for _ in range(cycle.repeats[level]):
            cycle.interval_us[size], cycle.level[size] = cycle.level_us[level], level
            cycle.start_us[size] = frame_us
            size, frame_us = size + 1, frame_us + cycle.level_us[level]
    cycle.size, cycle.mean_us = size, frame_us / size

    for position in range(size):
        span_us, ahead = 0.0, position
        for reach in range(REACH):
            span_us += cycle.interval_us[ahead]
            ahead = ahead + 1 if ahead + 1 < size else 0
            margin_us = window_us(cycle.mean_us, span_us, cycle.slack, cycle.deviation)
            cycle.windows[position, reach, 0] = cell_of(span_us - margin_us) - 1
            cycle.windows[position, reach, 1] = cell_of(span_us + margin_us)


@inner
def window_us(mean_us: float, span_us: float, slack: float, deviation: float) -> float:
    """How far from its nominal distance a neighbour is looked for."""
    return slack * span_us + WINDOW_DEVIATIONS * (assumed_error_us(mean_us) + deviation * mean_us)
