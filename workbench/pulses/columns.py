"""Column names as people write them: which quantity each holds, and in what unit."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import zip_longest
from typing import NamedTuple

from workbench.pulses.units import Dimension, folded, is_unit, worth

ROW = "#row"
"""A reader may add this column: each row's number as the file's owner counts it. Else they count from 1."""
MOST_COLUMNS = 1000
LONGEST_HEADING = 100
NOT_MEASURED = ("", "-", "--", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none")
COMMENT_MARKS = ("#", "%", "//", "```")
TOTALS = ("total", "totals", "total:", "sum", "grand total")


class Quantity(NamedTuple):
    """Something that a column may hold. Its names are in lower case, without spaces or punctuation."""

    dimension: Dimension | None
    names: str
    vague_names: str = ""
    """Names that count only where no column has one of `names`."""


QUANTITIES = {
    "toa": Quantity(
        "time",
        "toa toas ftoa timeofarrival arrivaltime arrival pulsetime pulsetoa",
        "time times t timestamp datetime utc timeutc utctime unixtime epoch starttime pulsestarttime",
    ),
    "pri": Quantity(
        "time", "pri dtoa deltatoa interval intervals pulseinterval pulserepetitioninterval", "dt deltat ipp"
    ),
    "rf": Quantity(
        "frequency",
        "rf frf frequency freq radiofrequency carrierfrequency carrierfreq rffrequency rffreq",
        "carrier cf fc centerfrequency centrefrequency centerfreq centrefreq pulsefrequency",
    ),
    "pw": Quantity("time", "pw fpw pulsewidth pulselength pulseduration", "width"),
    "pa": Quantity("level", "pa fpa amplitude pulseamplitude", "amp ampl power pulsepower peakpower level"),
    "aoa": Quantity("angle", "aoa faoa doa fdoa angleofarrival directionofarrival bearing", "azimuth az"),
    "date": Quantity(None, "date", "day"),
    "train": Quantity(None, "train", "trainid trainno trainnumber trainname pulsetrain"),
    "emitter": Quantity(None, "emitter", "emittername emittertype label"),
    "mode": Quantity(None, "mode", "modename"),
}
TIMING = ("toa", "pri")
"""A pulse table needs one of these."""

_BRACKETED = re.compile(r"[(\[{<]([^)\]}>]*)[)\]}>]")
_WORD = re.compile(r"\d+\.\d+\w*|[^\W_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Heading(NamedTuple):
    """What a column's name says."""

    quantity: str
    vague: bool
    scale: Fraction | None
    """What its unit is worth in µs, MHz, degrees or dB. None if it states none."""


class Vocabulary:
    """Reads column names such as `rf_ghz`, `TOA (s)` and `PulseWidth [ns]`."""

    def __init__(self, quantities: Mapping[str, Quantity]) -> None:
        self._quantities = quantities
        self._stems = {
            stem: (key, vague)
            for key, quantity in quantities.items()
            for vague, stems in ((False, quantity.names), (True, quantity.vague_names))
            for stem in stems.split()
        }

    def heading(self, name: str) -> Heading | None:
        """What the name says, if it is a known one."""
        for stem, suffix in _stems_and_suffixes(name):
            if stem in self._stems and (not suffix or is_unit(suffix)):
                key, vague = self._stems[stem]
                dimension = self._quantities[key].dimension
                if dimension or not suffix:
                    return Heading(key, vague, stated_scale(name, dimension) if dimension else None)
        return None


heading = Vocabulary(QUANTITIES).heading


def stated_scale(name: str, dimension: Dimension) -> Fraction | None:
    """What the unit in any column's name is worth. None if it has none, or two that disagree."""
    suffixes = [suffix for _, suffix in _stems_and_suffixes(name) if worth(suffix, dimension)]
    units = [*suffixes[:1], *_BRACKETED.findall(name[:LONGEST_HEADING])]
    scales = {worth(unit, dimension) for unit in units} - {None}
    return scales.pop() if len(scales) == 1 else None


def is_units_row(cells: Sequence[str]) -> bool:
    """Whether the row below a header gives its units."""
    plain = [cell for cell in cells if cell not in NOT_MEASURED and not cell.startswith(("(", "["))]
    return any(cells) and (not plain or any(map(is_unit, cells))) and not any(map(_is_number, plain))


def with_units(names: Sequence[str], units: Sequence[str]) -> list[str]:
    """Column names, with the row of units below them joined on."""
    pairs = zip_longest(names, units[: len(names)], fillvalue="")
    return [f"{name} ({unit.strip('()[]')})" if name and is_unit(unit) else name for name, unit in pairs]


def _is_number(cell: str) -> bool:
    return cell[0].isdigit() or (any(map(str.isdigit, cell)) and not is_unit(cell))


def unnamed(index: int) -> str:
    """What a reader calls a column that has no name."""
    return f"column {index}"


def _stems_and_suffixes(name: str) -> list[tuple[str, str]]:
    """The ways to cut a name, brackets aside, into a stem and what may be a unit. Long suffixes lead."""
    if len(name) > LONGEST_HEADING:
        return []
    words = _WORD.findall(folded(_CAMEL_HUMP.sub(" ", _BRACKETED.sub(" ", name))))
    cuts = [("".join(words[:cut]), " ".join(words[cut:])) for cut in range(1, len(words) + 1)]
    if len(words) == 1 and words[0][:-2] in _SHORT_STEMS:
        cuts.append((words[0][:-2], words[0][-2:]))
    return cuts


_SHORT_STEMS = ("toa", "pri", "pw")  # As in PWus. A longer word may end like a unit by chance: "items".
