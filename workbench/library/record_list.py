"""Results that are a list, and can become a data frame."""

from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar

from workbench.records import Record
from workbench.text.export import NESTED, json_text

if TYPE_CHECKING:
    import polars as pl

Item = TypeVar("Item", bound=Record)
SPREAD = {"conditions": "", "taught": "taught_"}
"""The fields whose entries get a column each, with the prefix of those columns."""


class RecordList(list[Item]):
    """A list of records."""

    def to_frame(self) -> "pl.DataFrame":
        """A flat Polars frame with a row for each. Times stay times. Lists and mappings become JSON text."""
        import polars as pl

        return pl.DataFrame([_row(each) for each in self], infer_schema_length=None, strict=False)


def _row(record: Record) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for name, value in record.as_data().items():
        if name in SPREAD:
            row |= {SPREAD[name] + key: each for key, each in value.items() if key not in record.__slots__}
        elif isinstance(own := getattr(record, name), datetime):
            row[name] = own
        else:
            row[name] = value
    return {name: json_text(value) if isinstance(value, NESTED) else value for name, value in row.items()}
