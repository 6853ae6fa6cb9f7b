"""The commonest values among measurements: carriers, widths, intervals, bearings and delays alike."""

import math
from typing import TypeVar

import numpy as np

from workbench.compiled import inner
from workbench.pulses import Floats

Degrees = TypeVar("Degrees", float, Floats)

SEEDS = 48  # Values tried as a peak's centre, spread evenly over the train.
GOLDEN = (math.sqrt(5) - 1) / 2
SHIFTS = 3  # Steps of mean shift. A clear peak needs one.
AOA_REACH_DEG = 12.0  # Bearings this near to a peak belong to it.
LEAST_SHARE = 0.06  # Of the values, for a peak after the first.
SHOULDERS = 0.15  # With this share of a peak's count beside it, the peak is wider than was thought,
WIDEST = 0.4  # up to this share of its value.
SHAPE_ERROR = 0.1  # Of a peak's spread. Its mean moves this much with which pulses happen to be heard.
VALUE, ERROR, SHARE = range(3)
"""The columns of a table of peaks."""


@inner
def spread_row(place: int, places: int, rows: int) -> int:
    """One row from each of so many equal parts. At even steps, all could fall on one position of a cycle."""
    shift = place * place * GOLDEN
    return int((place + shift - math.floor(shift)) * rows / places) if rows > places else place


@inner
def densest(values: Floats, reach: float, relative: bool) -> tuple[float, float, int]:
    """The mean, spread and count of the fullest run within `reach` of a centre. NaNs are passed over."""
    seeds, centre, most = min(len(values), SEEDS), math.nan, 0
    for seed in range(seeds):
        middle, count = values[spread_row(seed, seeds, len(values))], 0
        within = reach * abs(middle) if relative else reach
        for other in range(len(values)):
            count += abs(values[other] - middle) <= within
        if count > most:
            centre, most = middle, count
    spread, count = math.nan, 0
    for _ in range(SHIFTS if most else 0):
        centre, spread, count = moments(values, centre, reach * abs(centre) if relative else reach)
    return centre, spread, count


@inner
def without(values: Floats, centre: float, reach: float) -> int:
    """Move the values that are not within `reach` of `centre` to the front. Gives how many they are."""
    kept = 0
    for value in values:
        if abs(value - centre) > reach:
            values[kept], kept = value, kept + 1
    return kept


@inner
def moments(values: Floats, centre: float, reach: float) -> tuple[float, float, int]:
    """The mean, spread and count of the values within `reach` of `centre`."""
    count, total, squares = 0, 0.0, 0.0
    for value in values:
        if abs(value - centre) <= reach:
            count, total, squares = count + 1, total + (value - centre), squares + (value - centre) ** 2
    if not count:
        return math.nan, math.nan, 0
    return centre + total / count, math.sqrt(max(squares / count - (total / count) ** 2, 0.0)), count


@inner
def standard_error(spread: float, count: int) -> float:
    return spread * math.sqrt(1 / max(count - 1.5, 0.25) + SHAPE_ERROR**2)


@inner
def find_peaks(values: Floats, reach: float, peaks: Floats) -> None:
    """Fill a row for each peak, the fullest first. Spoils `values`.

    A peak holds the values within the share `reach` of it. It widens until the ground beside it is clear, so
    one peak may hold a jitter, or all the carriers of an agile radar.
    """
    total = len(values)
    for peak in range(len(peaks)):
        centre, spread, count = densest(values, reach, True)
        within = reach * centre
        while count and within < WIDEST * centre and (3 * spread > within or count < 3):
            if moments(values, centre, 3 * within)[2] <= (1 + SHOULDERS) * count and count >= min(
                len(values), 3
            ):
                break
            within *= 2
            centre, spread, count = moments(values, moments(values, centre, within)[0], within)
        if not count or (peak and count < max(LEAST_SHARE * total, 3)):
            break
        peaks[peak, VALUE], peaks[peak, SHARE] = centre, count / total
        peaks[peak, ERROR] = standard_error(spread, count)
        values = values[: without(values, centre, 2 * within if 3 * spread > within else within)]


@inner
def nearest_row(ascending: Floats, row: int, value: float) -> int:
    """The row, from this one on, whose value is nearest."""
    last = len(ascending) - 1
    while row + 16 <= last and ascending[row + 16] < value:
        row += 16
    while row < last and ascending[row + 1] - value <= value - ascending[row]:
        row += 1
    return row


@inner
def quantile(values: Floats, share: float) -> float:
    """Of an even sample of the values, which hold no NaN."""
    step = len(values) // (2 * SEEDS) + 1
    rank, found = int(share * ((len(values) - 1) // step)), math.nan
    for seed in range(0, len(values), step):
        below = 0
        for other in range(0, len(values), step):
            below += values[other] < values[seed]
        if below <= rank and not values[seed] <= found:
            found = values[seed]
    return found


@inner
def turn_deg(difference_deg: Degrees) -> Degrees:
    """A difference of bearings, taken the short way round."""
    turn: Degrees = difference_deg - 360 * np.rint(difference_deg / 360)
    return turn


@inner
def bearing_of(aoa_deg: Floats) -> tuple[float, float]:
    """The commonest bearing and its error. The circle is opened opposite to their mean direction."""
    east = north = 0.0
    for value in aoa_deg[:: len(aoa_deg) // 64 + 1]:
        if not math.isnan(value):
            east, north = east + math.sin(math.radians(value)), north + math.cos(math.radians(value))
    mean_deg = math.degrees(math.atan2(east, north))
    for row in range(len(aoa_deg)):
        aoa_deg[row] = turn_deg(aoa_deg[row] - mean_deg)
    centre, spread, count = densest(aoa_deg, AOA_REACH_DEG, False)
    return (mean_deg + centre) % 360, standard_error(spread, count)
