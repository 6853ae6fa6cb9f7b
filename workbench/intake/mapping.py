"""Which column holds each quantity, and in what unit: from the header, and from what the user says."""

import logging
import re
from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import NamedTuple

from workbench.errors import WorkbenchError, no_such
from workbench.intake.intercepts import Layout
from workbench.pulses.columns import QUANTITIES, TIMING, heading, stated_scale, unnamed
from workbench.pulses.units import CHOICES, worth

log = logging.getLogger(__name__)

LEFT_OUT = ("", "none")
MOST_NAMES_LISTED = 8


class Column(NamedTuple):
    name: str
    scale: Fraction | None = None
    """What its unit is worth in µs, MHz, degrees or dB. None if nobody has said."""


def map_columns(names: Sequence[str], layout: Layout, wanted: Collection[str]) -> dict[str, Column]:
    """The column for each wanted quantity that the table has. Exactly one is "toa" or "pri"."""
    told = {_quantity(key): _told_column(names, key, column) for key, column in layout.columns.items()}
    units = {_quantity(key): unit for key, unit in layout.units.items()}
    free = [name for name in names if name not in told.values()]
    if list(free) == list(names) == [unnamed(0)]:
        told["pri" if "pri" in units and "toa" not in units else "toa"] = free.pop()

    def column_of(quantity: str) -> str | None:
        return told[quantity] if quantity in told else _likeliest(free, quantity)

    timing = next((key for key in sorted(TIMING, key=lambda key: not told.get(key)) if column_of(key)), None)
    if timing is None:
        raise _no_timing(names)
    quantities = [timing, *(quantity for quantity in wanted if quantity not in TIMING)]
    if timing == "pri" and "toa" in units:
        units.setdefault("pri", units["toa"])
    return {
        quantity: Column(name, _scale(name, quantity, units.get(quantity)))
        for quantity in quantities
        if (name := column_of(quantity))
    }


def unit_advice(columns: dict[str, Column]) -> str:
    """What to say of columns whose unit nobody has stated."""
    names = ", ".join(f'"{column.name}"' for column in columns.values())
    subject = f"column {names} has no unit" if len(columns) == 1 else f"columns {names} have no units"
    flags = " ".join(f"--unit {key}=UNIT ({_choices(key)})" for key in columns)
    return f"{subject}. Put the unit in the header, as in toa_us or RF (MHz), or pass {flags}."


def _choices(quantity: str) -> str:
    ticks = "; for ticks, a rate such as 100MHz" if quantity in TIMING else ""
    return CHOICES[QUANTITIES[quantity].dimension or "time"] + ticks


def _quantity(key: str) -> str:
    if found := heading(key):
        return found.quantity
    raise no_such("quantity", key, QUANTITIES)


def _told_column(names: Sequence[str], key: str, column: str | int) -> str | None:
    text = str(column).strip()
    for spelling in (str, str.casefold, lambda name: re.split(r"\s*[(\[]", name.casefold())[0]):
        if isinstance(column, str) and (same := [name for name in names if spelling(name) == spelling(text)]):
            return same[0]
    if text.casefold() in LEFT_OUT:
        return None
    if not text.lstrip("-").isdecimal():
        raise no_such("column", text, names)
    if not 0 <= int(text) < len(names):
        raise WorkbenchError(f"--column {key}={text}: the columns are numbered from 0 to {len(names) - 1}.")
    return names[int(text)]


def _likeliest(names: Sequence[str], quantity: str) -> str | None:
    ranks = {
        name: (found.vague, found.scale is None)
        for name in names
        if (found := heading(name)) and found.quantity == quantity
    }
    best = [name for name, rank in ranks.items() if rank == min(ranks.values())]
    if len(best) > 1:
        raise WorkbenchError(
            f'both "{best[0]}" and "{best[1]}" could be the {quantity} column. '
            f"Choose with --column {quantity}=NAME_OR_INDEX."
        )
    return best[0] if best else None


def _scale(name: str, quantity: str, unit: str | None) -> Fraction | None:
    dimension = QUANTITIES[quantity].dimension
    if dimension is None:
        return None
    stated = stated_scale(name, dimension)
    if unit is None:
        return stated
    if (told := worth(unit, dimension)) is None:
        raise WorkbenchError(f"--unit {quantity}={unit}: no such unit. Use {_choices(quantity)}.")
    if stated not in (None, told):
        log.warning('Column "%s" is read in %s, as --unit says, and not as its name says.', name, unit)
    return told


def _no_timing(names: Sequence[str]) -> WorkbenchError:
    if all(name == unnamed(index) for index, name in enumerate(names)):
        return WorkbenchError(
            "no TOA column, as the table has no header. Say which it is and its unit, "
            "as in --column toa=0 --unit toa=us."
        )
    listed = ", ".join(f"{name!r:.40}" for name in names[:MOST_NAMES_LISTED])
    more = ", ..." if len(names) > MOST_NAMES_LISTED else ""
    return WorkbenchError(
        f"no TOA column among {listed}{more}. Name one toa_us, or pass --column toa=NAME_OR_INDEX."
    )
