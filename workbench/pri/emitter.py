"""An emitter and its modes, as a library file defines them."""

import math
from collections import Counter
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from workbench.errors import invalid
from workbench.pri.kinds import Pri
from workbench.pri.values import (
    Bands,
    Count,
    Definition,
    Delays,
    Name,
    Offsets,
    OneOrMore,
    Text,
    bands_of,
)

RF_SPREAD = 0.005  # A single RF stands for ±0.5%,
PW_SPREAD = 0.2  # a single PW for ±20%,
SCAN_SPREAD = 0.1  # and a single time of rotation for ±10%.
LARGEST_GROUP = 16  # Pulses. A Loran master sends nine.


class GroupPulse(Definition):
    """One of the pulses of a trigger. Each field lists alternatives, and is empty if it is not stated."""

    pw_us: Bands = ()
    delay_us: Delays = ()
    """From the start of the group's first pulse to the start of this one."""
    offset_mhz: Offsets = ()
    """Its carrier less that of the group's first pulse."""
    bandwidth_mhz: Bands = ()

    @property
    def pw_bands(self) -> list[tuple[float, float]]:
        """The shortest and longest µs of each width."""
        return bands_of(self.pw_us, PW_SPREAD)

    @property
    def delay_bands(self) -> list[tuple[float, float]]:
        """The shortest and longest µs of each delay."""
        return bands_of(self.delay_us)

    @property
    def offset_bands(self) -> list[tuple[float, float]]:
        """The lowest and highest MHz of each offset."""
        return bands_of(self.offset_mhz)


def _counted_from_the_first(group: tuple[GroupPulse, ...]) -> tuple[GroupPulse, ...]:
    if group and any(band != (0, 0) for band in group[0].delay_bands + group[0].offset_bands):
        raise ValueError("delays and offsets count from the first pulse, so it can have none")
    earliest_us = 0.0
    for number, pulse in enumerate(group, 1):
        if pulse.delay_us:
            shortest_us, longest_us = zip(*pulse.delay_bands, strict=True)
            if max(longest_us) < earliest_us:
                raise ValueError(
                    f"pulse {number} comes before an earlier one: list the pulses in order, "
                    "and count each delay from the first"
                )
            earliest_us = max(earliest_us, min(shortest_us))
    return group


Group = Annotated[
    tuple[GroupPulse, ...],
    OneOrMore,
    Field(max_length=LARGEST_GROUP),
    AfterValidator(_counted_from_the_first),
]
ALTERNATIVES = {"rf_mhz", "scan_s", *GroupPulse.model_fields}
"""The fields of a mode, or of a pulse in its group, that list alternatives."""


class Mode(Definition):
    """One way of operating: a PRI model, and optionally its carriers, its pulses and its scan."""

    name: Name = "main"
    description: Text = ""
    pri: Pri
    rf_mhz: Bands = ()
    """All of its carriers, those of its group included."""
    pw_us: Bands = ()
    bandwidth_mhz: Bands = ()
    group: Group = ()
    """The pulses of one trigger, in order. One with no width or bandwidth of its own has the mode's."""
    scan_s: Bands = ()
    """The time of one rotation of the antenna."""
    burst_pulses: Count | None = None
    """How many pulses it sends before it falls silent. None if it goes on and on."""

    @property
    def rf_bands(self) -> list[tuple[float, float]]:
        """The lowest and highest MHz of each band. Empty if the mode says nothing of RF."""
        return bands_of(self.rf_mhz, RF_SPREAD)

    @property
    def pw_bands(self) -> list[tuple[float, float]]:
        """The shortest and longest µs of each band, its group's included. Empty if it says nothing of PW."""
        of_group = dict.fromkeys(band for pulse in self.group for band in pulse.pw_bands)
        return [*bands_of(self.pw_us, PW_SPREAD), *of_group]

    @property
    def scan_bands(self) -> list[tuple[float, float]]:
        """The shortest and longest seconds of a rotation. Empty if the mode says nothing of its scan."""
        return bands_of(self.scan_s, SCAN_SPREAD)

    def as_data(self) -> dict[str, Any]:
        """The mode as a library file holds it."""
        data = {"name": self.name, **super().as_data()}
        if self.group:
            data["group"] = [_unlisted(pulse) for pulse in data["group"]]
        return _unlisted(data)

    @model_validator(mode="before")
    @classmethod
    def _prf_as_pri(cls, raw: Any) -> Any:
        """`prf_hz: 2100` is short for a fixed PRI model with that rate."""
        if not isinstance(raw, dict) or "prf_hz" not in raw:
            return raw
        if "pri" in raw:
            raise ValueError("prf_hz belongs inside pri, in place of its intervals")
        others = {field: value for field, value in raw.items() if field != "prf_hz"}
        return others | {"pri": {"kind": "fixed", "prf_hz": raw["prf_hz"]}}

    @field_validator("group")
    @classmethod
    def _group_fits(cls, group: Group, info: ValidationInfo) -> Group:
        """A group that outlasts every interval, or leaves the mode's carriers, is a slip of some unit."""
        if not group or not {"pri", "rf_mhz"} <= info.data.keys():
            return group
        longest_us = max(high for _, high in info.data["pri"].bands())
        edges_mhz = [edge for band in bands_of(info.data["rf_mhz"], RF_SPREAD) for edge in band]
        span_mhz = max(edges_mhz) - min(edges_mhz) if edges_mhz else math.inf
        for number, pulse in enumerate(group, 1):
            if any(low >= longest_us for low, _ in pulse.delay_bands):
                raise ValueError(f"pulse {number} has a delay longer than the PRI, which is between triggers")
            if any(max(low, -high) > span_mhz for low, high in pulse.offset_bands):
                raise ValueError(
                    f"the offset of pulse {number} leads outside the RF, which must hold all of the carriers"
                )
        return group


def _filled(attributes: dict[str, str]) -> dict[str, str]:
    return {key: text for key, text in sorted(attributes.items()) if text}


def _booleans_as_text(raw: Any) -> Any:
    if not isinstance(raw, dict):
        return {} if raw is None else raw
    return {key: str(value).lower() if isinstance(value, bool) else value for key, value in raw.items()}


Attributes = Annotated[dict[Name, Text], BeforeValidator(_booleans_as_text), AfterValidator(_filled)]


class Emitter(Definition):
    """A radar type."""

    name: Name
    description: Text = ""
    tags: Annotated[tuple[Name, ...], OneOrMore] = ()
    source: Text = ""
    attributes: Attributes = Field(default={})
    """Whatever else its keeper wants to note, such as its maker. Recognition uses none of it."""
    modes: Annotated[tuple[Mode, ...], OneOrMore] = ()

    def as_data(self) -> dict[str, Any]:
        """The emitter as a library file holds it."""
        about = self.model_dump(mode="json", exclude_defaults=True, exclude={"modes"})
        return about | {"modes": [mode.as_data() for mode in self.modes]}

    def __hash__(self) -> int:
        return hash((self.name, self.modes))

    @model_validator(mode="after")
    def _distinct_mode_names(self) -> Self:
        for name, count in Counter(mode.name for mode in self.modes).items():
            if count > 1:
                raise ValueError(f'duplicate mode "{name}": give each mode its own name')
        return self


def parse_mode(data: Any, where: str = "") -> Mode:
    """A mode from its library-file form, or an error that names the field at fault."""
    try:
        return Mode.model_validate(data)
    except ValidationError as error:
        raise invalid(where, error) from None


def parse_emitter(data: Any, where: str = "") -> Emitter:
    """An emitter from its library-file form, or an error that names the field at fault."""
    try:
        return Emitter.model_validate(data)
    except ValidationError as error:
        raise invalid(where, error) from None


def _unlisted(data: dict[str, Any]) -> dict[str, Any]:
    """The fields, with each list of one alternative as that value alone."""
    return data | {field: data[field][0] for field in ALTERNATIVES if len(data.get(field, ())) == 1}
