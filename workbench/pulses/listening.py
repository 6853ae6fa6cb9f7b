"""When a receiver was tuned where."""

import numpy as np
from numpy.typing import NDArray

LISTENING = np.dtype([(name, np.float64) for name in ("start_s", "stop_s", "low_mhz", "high_mhz")])
"""Times are on the receiver's own clock, as `toa_ns / 1e9`. A band that is not known is 0 to infinity."""

Listening = NDArray[np.void]
"""Rows of `LISTENING`, in order of their starts."""
