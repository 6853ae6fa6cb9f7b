"""What the name of a recording says, by the conventions of the programs that write them."""

import re
from datetime import UTC, datetime
from typing import NamedTuple, cast

from workbench.iq.hertz import in_hertz

GQRX = re.compile(r"gqrx_\d{8}_\d{6}_(\d+)_(\d+)_fc")
URH = re.compile(r"-(\d+(?:[_,]\d+)?[kmg]?hz)-(\d+(?:[_,]\d+)?[kmg]?sps)")  # Its decimal point is "_".
QUANTITY = re.compile(r"(?<![a-z0-9.,])(\d+(?:\.\d+)?)([kmg]?hz|[kmg]?sps|m|k)(?![a-z0-9])")
KIWI = re.compile(r"^(\d{8}t\d{6})z_(\d+)_")
SDRANGEL = re.compile(r"[._](\d{4}-\d\d-\d\dt\d\d_\d\d_\d\d_\d{3})\.")
UTC_TIME = re.compile(r"(?:gqrx|sdrsharp|hdsdr|sdruno)_(\d{8}_\d{6})")  # Other programs write local time.
FASTEST_RADIO_HZ = 100e6  # A lone "433M" is a centre, but "20M" may be meant as the rate.


class Named(NamedTuple):
    rate_hz: float | None
    center_hz: float | None
    start_ns: int | None


def named(file_name: str) -> Named:
    """Whatever the name leaves out, or gives two values for, is None."""
    name = file_name.lower()
    if parts := GQRX.search(name) or URH.search(name):
        center_hz, rate_hz = (_hertz(re.sub("[_,]", ".", part)) for part in parts.groups())
        return Named(rate_hz or None, center_hz or None, _start_ns(name))
    if parts := KIWI.search(name):
        return Named(None, float(parts[2]) or None, _start_ns(name))
    quantities = [(_hertz(number + unit), unit) for number, unit in QUANTITY.findall(name)]
    # As rtl_433 has it, a bare k marks the rate and a bare M the centre.
    rates = {hz for hz, unit in quantities if unit == "k" or unit.endswith("sps")}
    centers = {
        hz
        for hz, unit in quantities
        if unit.endswith("hz") or (unit == "m" and (rates or hz > FASTEST_RADIO_HZ))
    }
    return Named(_only(rates), _only(centers), _start_ns(name))


def _hertz(text: str) -> float:
    return cast(float, in_hertz(text))


def _only(values: set[float]) -> float | None:
    return (values.pop() or None) if len(values) == 1 else None


def _start_ns(name: str) -> int | None:
    if not (stamp := UTC_TIME.search(name) or KIWI.search(name) or SDRANGEL.search(name)):
        return None
    try:
        digits = re.sub(r"\D", "", stamp[1])
        moment = datetime.strptime(digits[:14], "%Y%m%d%H%M%S").replace(tzinfo=UTC)
        return int(moment.timestamp()) * 10**9 + int(digits[14:] or 0) * 10**6
    except ValueError:
        return None
