"""Numbers, ranges, lists and tags in one cell of a spreadsheet."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any, Literal

LIST_MARK = "; "
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_RANGE_MARK = re.compile(r"\s*(?:\.\.\.?|–|—|\bto\b)\s*|(?<=\d)\s*-\s*")
_BETWEEN_ITEMS = re.compile(r"\s*[;|/\n]\s*|,\s+|\s+")
_FIXED_SPACE_IN_NUMBER = re.compile(r"(?<=\d)[\xa0\u202f'’](?=\d{3}(?!\d))")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = re.compile(r"\d{1,3}([., ])\d{3}(?:\1\d{3})*(?!\1)[.,]\d+")  # 1,234.5
_THOUSANDS_OR_LIST = re.compile(r"(^|[;.]\s*)(\d \d{3}(?!\d| \d))|\d 0\d")  # 1 215
_LEADING_THOUSANDS = re.compile(r"^\d\d?,\d{3}(\.\d+)?$|(^|,)\d,\d{3}(?!\d)|,0\d")  # 1,215
_DECIMAL_COMMA = re.compile(r"(?<![\d,])\d+,\d+(?![\d,])(?<!,\d{3})|(?<![\d,])0,\d|\d\.\d{3},\d")
_SURE_DECIMAL_COMMA = re.compile(r"(?<![\d,.])0,\d")
_DECIMAL_POINT = re.compile(r"\d\.(\d\d?|\d{4,})(?!\d)")
_TAG = re.compile(r'\s*"((?:[^"]|"")*)"\s*(?:[;,]|$)|([^;,]+)')

Convert = Callable[[Decimal], Decimal]
Holds = Literal["one", "some", "several"]
"""How many values a column's cells have: always one, one or more, or nearly always more than one."""


def cell_text(value: Any) -> str:
    """A field of the library file as a cell."""
    match value:
        case list():
            return LIST_MARK.join(map(cell_text, value))
        case {"min": low, "max": high}:
            return f"{cell_text(low)}..{cell_text(high)}"
        case float():
            return repr(value).removesuffix(".0")
        case _:
            return str(value)


def tags_text(tags: list[str]) -> str:
    return LIST_MARK.join(
        '"{}"'.format(tag.replace('"', '""')) if re.search('[;,"]', tag) else tag for tag in tags
    )


def tags_of(cell: str) -> list[str]:
    tags = (quoted.replace('""', '"') or plain.strip() for quoted, plain in _TAG.findall(cell))
    return [tag for tag in tags if tag]


def decimal_mark_of(cells: Iterable[str], separator: str | None) -> str:
    """The decimal mark of a table's numeric cells. "60,90" shows a comma only if it cannot be a list."""
    text = "\n".join(cells)
    commas = _DECIMAL_COMMA if separator in (";", "\t") else _SURE_DECIMAL_COMMA
    return "," if commas.search(text) and not _DECIMAL_POINT.search(text) else "."


def values_of(cell: str, convert: Convert, holds: Holds, decimal_mark: str) -> list[Any]:
    """The numbers and ranges in a cell. Raises ValueError for one that could be read in two ways."""
    text = unicodedata.normalize("NFKC", _FIXED_SPACE_IN_NUMBER.sub("", cell)).strip("[]() ")
    text = _RANGE_MARK.sub("..", text).replace(" %", "%")
    items = [text] if holds == "one" else _items(text, holds, decimal_mark)
    return [_value(item, convert, decimal_mark) for item in items]


def _items(text: str, holds: Holds, decimal_mark: str) -> list[str]:
    items = [item for item in _BETWEEN_ITEMS.split(text) if item]
    unclear = bool(_THOUSANDS_OR_LIST.search(text))
    if len(items) == 1 and "," in text:
        ends = text.split("..")
        could_be_one = len(ends) <= 2 and all(end.count(",") <= 1 for end in ends)
        if could_be_one and (decimal_mark == "," or (holds == "some" and all(map(_GROUPED.fullmatch, ends)))):
            return items
        unclear = bool(_LEADING_THOUSANDS.search(text)) or (could_be_one and holds == "some")
        items = text.split(",")
    if unclear:
        raise ValueError(
            f"{text!r:.40} may be one number or a list. "
            "Use decimal points and no thousands marks, and put semicolons between values"
        )
    return items


def _value(text: str, convert: Convert, decimal_mark: str) -> float | dict[str, float]:
    ends = [_number(end, decimal_mark) for end in text.split("..", 1)]
    if len(ends) == 1:
        return float(convert(ends[0]))
    low, high = (float(convert(end)) for end in ends)
    turned = (low > high) != (ends[0] > ends[1])  # The lowest PRF is the longest PRI.
    return {"min": high, "max": low} if turned else {"min": low, "max": high}


def _number(text: str, decimal_mark: str) -> Decimal:
    digits, percent, rest = text.partition("%")
    if _EITHER_WAY.fullmatch(digits) and decimal_mark not in digits:
        raise ValueError(f"{text!r} may have a decimal or a thousands mark. Write it without thousands marks")
    grouped = _GROUPED.fullmatch(digits)
    plain = (digits.replace(grouped[1], "") if grouped else digits).replace(",", ".")
    if rest or not _NUMBER.fullmatch(plain):
        raise ValueError(f"{text!r:.40} is not a number")
    return Decimal(plain) / (100 if percent else 1)
