"""`workbench listening`: when receivers were tuned where."""

from typing import Any

import typer

from workbench.cli.context import open_library
from workbench.cli.options import LISTENING_FILTERS, taking
from workbench.cli.output import Columns, Format, Limit, page_size, say, show
from workbench.records import Tuning

app = typer.Typer()

TUNING: Columns[Tuning] = {
    "Site": lambda each: each.site,
    "Source": lambda each: each.source,
    "From": lambda each: each.started_at or f"{each.start_s:.3f} s",
    "To": lambda each: each.stopped_at or f"{each.stop_s:.3f} s",
    "Seconds": lambda each: round(each.stop_s - each.start_s, 3),
    "Low MHz": lambda each: each.low_mhz,
    "High MHz": lambda each: each.high_mhz,
    "Origin": lambda each: each.origin,
}


@app.command()
@taking(filters=LISTENING_FILTERS)
def listening(ctx: typer.Context, filters: Any, limit: Limit = None, format: Format = "table") -> None:
    """List when the receivers were tuned where, oldest first."""
    most = page_size(format, limit)
    with open_library(ctx) as library:
        found = library.listening(limit=None if most is None else most + 1, **filters)
    show(found[:most], format, TUNING, fields=Tuning.__slots__, empty="No listening found.")
    if format == "table" and found[most:]:
        say("… and more. For all, pass --format csv or a higher --limit.")
