"""The library: its list, its map, and one emitter."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from workbench.errors import WorkbenchError
from workbench.pri import KINDS
from workbench.web.context import PICTURE, Served
from workbench.web.fields import Search
from workbench.web.rendering import fragment, page

router = APIRouter()

PAGE = 50
MOST_LISTED = 20  # Of an emitter's samples, changes and look-alikes.


class Listing(Search):
    offset: int = Field(0, ge=0)


@router.get("/")
@router.get("/emitters")
def listing(request: Request, library: Served, query: Annotated[Listing, Query()]) -> Response:
    search = query.given(Search)
    shown = {"search": search, "kinds": KINDS, "offset": query.offset, "size": PAGE}
    try:
        found, total = (
            library.emitters(limit=PAGE, offset=query.offset, **search),
            library.count_emitters(**search),
        )
    except WorkbenchError as error:
        return page(request, "emitters.html", status=400, problem=error, emitters=[], total=0, **shown)
    return page(request, "emitters.html", emitters=found, total=total, **shown)


@router.get("/map")
def library_map(request: Request) -> Response:
    return page(request, "map.html")


@router.get("/emitter")
def one(request: Request, library: Served, name: str) -> Response:
    return page(
        request,
        "emitter.html",
        emitter=library.emitter(name),
        history=library.emitter_history(name)[::-1][:MOST_LISTED],
        samples=list(library.samples(emitter=name, limit=MOST_LISTED)),
    )


@router.get("/emitter/look-alikes", dependencies=PICTURE)
def look_alikes(library: Served, name: str) -> Response:
    """Apart from its page, as it compares the emitter with the whole library."""
    found = library.ambiguities(name)
    return fragment("look_alikes.html", pairs=found[:MOST_LISTED], total=len(found))
