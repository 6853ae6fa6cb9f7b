"""Figures that a mode may have, but that are more likely a slip of some unit."""

from collections.abc import Iterator

from workbench.pri.emitter import Mode
from workbench.pri.values import bounds

LIKE_GHZ = (0.2, 100.0)  # Few radars send on so few MHz, and nearly all on that many GHz.
SHORTEST_HF_PULSE_US = (
    10.0  # Those that do, such as ionosondes, have too little bandwidth for a shorter pulse.
)
HIGHEST_MHZ = 300_000.0


def likely_slips(mode: Mode) -> Iterator[str]:
    """A sentence for each."""
    widths = (*mode.pw_us, *(width for pulse in mode.group for width in pulse.pw_us))
    widths_us = [bounds(width)[0] for width in widths]
    if mode.rf_mhz:
        rf_mhz = max(bounds(carrier)[1] for carrier in mode.rf_mhz)
        if LIKE_GHZ[0] <= rf_mhz <= LIKE_GHZ[1] and min(widths_us, default=0) < SHORTEST_HF_PULSE_US:
            yield f"Its RF is {rf_mhz:g} MHz. Did you mean {rf_mhz:g} GHz, which is {1000 * rf_mhz:g} MHz?"
        elif rf_mhz > HIGHEST_MHZ:
            yield f"Its RF is {rf_mhz:,.0f} MHz, far above any radar's. Was that in kHz?"
    if widths_us:
        pri_us = max(position.high_us for position in mode.pri.pattern().positions)
        if max(widths_us) >= pri_us:
            yield f"Its PW of {max(widths_us):g} µs is longer than its PRI of {pri_us:g} µs. Both are in µs."
