"""When a receiver was tuned where."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

LISTENING = np.dtype([(name, np.float64) for name in ("start_s", "stop_s", "low_mhz", "high_mhz")])
"""Times are on the receiver's own clock, as `toa_ns / 1e9`. A band that is not known is 0 to infinity."""

Listening = NDArray[np.void]
"""Rows of `LISTENING`, in order of their starts."""

TOUCHING_S = 2e-6  # Times are stored to a µs, and a Unix time in seconds is good to a quarter of one.


def listening_of(
    start_s: ArrayLike, stop_s: ArrayLike, low_mhz: ArrayLike = 0.0, high_mhz: ArrayLike = np.inf
) -> Listening:
    """Rows from their columns, each of which may be one number for all."""
    columns = np.broadcast_arrays(np.atleast_1d(start_s), stop_s, low_mhz, high_mhz)
    rows = np.empty(len(columns[0]), LISTENING)
    for name, column in zip(LISTENING.names or (), columns, strict=True):
        rows[name] = column
    return rows


def moved(rows: Listening, by_s: float) -> Listening:
    """The same rows on a clock that is so far ahead."""
    return listening_of(rows["start_s"] + by_s, rows["stop_s"] + by_s, rows["low_mhz"], rows["high_mhz"])


def within(rows: Listening, first_s: float, last_s: float) -> Listening:
    """What lies between two times. A row that reaches past either is cut there."""
    cut: Listening = rows[np.minimum(rows["stop_s"], last_s) > np.maximum(rows["start_s"], first_s)]
    cut["start_s"], cut["stop_s"] = cut["start_s"].clip(min=first_s), cut["stop_s"].clip(max=last_s)
    return cut


def merged(*parts: Listening) -> Listening:
    """All of these, with the rows of one band that touch or overlap as one."""
    rows = np.concatenate([np.empty(0, LISTENING), *parts])
    # With a band's starts and stops each in order, there is a gap wherever a start follows the stop before.
    band = rows["high_mhz"], rows["low_mhz"]
    stops_s, rows = (
        rows["stop_s"][np.lexsort((rows["stop_s"], *band))],
        rows[np.lexsort((rows["start_s"], *band))],
    )
    opens = np.ones(len(rows), bool)
    opens[1:] = rows["start_s"][1:] > stops_s[:-1] + TOUCHING_S
    for edge in ("low_mhz", "high_mhz"):
        opens[1:] |= rows[edge][1:] != rows[edge][:-1]
    rows = rows[opens]
    rows["stop_s"] = stops_s[np.roll(opens, -1)]
    return rows[rows["start_s"].argsort(kind="stable")]
