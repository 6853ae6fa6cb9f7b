"""Numbers, ranges, lists and tags in one cell of a spreadsheet."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from typing import Any

LIST_MARK = "; "
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_RANGE_MARK = re.compile(r"\s*(?:\.\.\.?|–|—|\bto\b)\s*|(?<=\d)\s*-\s*")
_BETWEEN_ITEMS = re.compile(r"\s*[;|/\n]\s*|,\s+|\s+")
_FIXED_SPACE_IN_NUMBER = re.compile(r"(?<=\d)[\xa0\u202f'’](?=\d{3}(?!\d))")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_LIST_OR_THOUSANDS = re.compile(r"(?<![\d.,])(?<!\d )(\d \d{3}|\d\d?,\d{3})(?![\d,]| \d)|[, ]0\d")
_TAG = re.compile(r'\s*"((?:[^"]|"")*)"\s*(?:[;,]|$)|([^;,]+)')

Convert = Callable[[Decimal], Decimal]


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


def values_of(cell: str, convert: Convert, *, several: bool, decimal_mark: str | None) -> list[Any]:
    """The numbers and ranges in a cell. Raises ValueError for one that could be read in two ways.

    `decimal_mark` is the file's, where its other cells show it.
    """
    text = unicodedata.normalize("NFKC", _FIXED_SPACE_IN_NUMBER.sub("", cell)).strip("[]() ")
    text = _RANGE_MARK.sub("..", text).replace(" %", "%")
    if not several:
        return [_value(text, convert, decimal_mark)]
    commas_part_items = decimal_mark != ","
    if unclear := _LIST_OR_THOUSANDS.search(text if commas_part_items else text.replace(",", ".")):
        raise ValueError(
            f"{unclear[0].strip()!r} may be one number or part of a list. "
            "Write numbers without thousands marks, and put semicolons between them"
        )
    items = _BETWEEN_ITEMS.split(text.replace(",", " ") if commas_part_items else text)
    return [_value(item, convert, decimal_mark) for item in items if item]


def _value(text: str, convert: Convert, decimal_mark: str | None) -> float | dict[str, float]:
    ends = [_number(end, decimal_mark) for end in text.split("..", 1)]
    if len(ends) == 1:
        return float(convert(ends[0]))
    low, high = (float(convert(end)) for end in ends)
    turned = (low > high) != (ends[0] > ends[1])  # The lowest PRF is the longest PRI.
    return {"min": high, "max": low} if turned else {"min": low, "max": high}


def _number(text: str, decimal_mark: str | None) -> Decimal:
    if text.endswith("%"):
        return _number(text[:-1].rstrip("%"), decimal_mark) / 100
    if _EITHER_WAY.fullmatch(text) and (decimal_mark or ".") not in text:
        raise ValueError(f"{text!r} may have a decimal or a thousands mark. Write it without thousands marks")
    plain = text.replace(",", ".")
    if grouped := re.fullmatch(r"(\d{1,3}([., ])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))", text):
        plain = f"{grouped[1].replace(grouped[2], '')}.{grouped[3]}"
    if not _NUMBER.fullmatch(plain):
        raise ValueError(f"{text!r:.40} is not a number")
    return Decimal(plain)
