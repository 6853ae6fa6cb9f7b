"""What was heard: the filtered list, and the same as a CSV file."""

from itertools import chain
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from workbench.errors import WorkbenchError
from workbench.export import as_csv
from workbench.records import Recognition
from workbench.web.context import JOB, WRITABLE, Served
from workbench.web.fields import Filters
from workbench.web.rendering import Notice, page, redirect, url
from workbench.wording import verdicts_text

router = APIRouter()

PAGE = 50
MOST_COUNTED = 1000  # Counting further would make the page slower as the library grows.


class Listing(Filters):
    before: int | None = None


@router.get("/recognitions")
def listing(request: Request, library: Served, query: Annotated[Listing, Query()]) -> Response:
    filters = query.given(Filters)
    shown = {"filters": filters, "before": query.before, "size": PAGE, "most": MOST_COUNTED}
    try:
        found = list(library.recognitions(limit=PAGE + 1, before=query.before, **filters))
        whole = query.before is None and len(found) <= PAGE
        total = len(found) if whole else library.count_recognitions(most=MOST_COUNTED + 1, **filters)
    except WorkbenchError as error:
        return page(request, "recognitions.html", status=400, problem=error, results=[], total=0, **shown)
    return page(request, "recognitions.html", results=found, total=total, **shown)


@router.get("/recognitions.csv")
def download(library: Served, query: Annotated[Filters, Query()]) -> Response:
    pieces = as_csv(library.recognitions(**query.given()), Recognition.__slots__)
    first = next(pieces)  # A bad filter must fail before the response starts.
    headers = {"Content-Disposition": 'attachment; filename="recognitions.csv"'}
    return StreamingResponse(chain([first], pieces), media_type="text/csv", headers=headers)


@router.post("/recognitions/rerun", dependencies=[WRITABLE, *JOB])
def rerun(request: Request, library: Served, query: Annotated[Filters, Query()]) -> Response:
    notice = Notice(verdicts_text(library.rerun(**query.given())))
    return redirect(request, url("/recognitions", query.given()), notice)
