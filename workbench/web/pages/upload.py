"""Dropping in a recording, and what was found in it."""

from typing import Annotated

from fastapi import APIRouter, File, Request, Response

from workbench.errors import WorkbenchError
from workbench.library import Library
from workbench.web.context import JOB, Served, warnings_heard
from workbench.web.fields import Recognizing
from workbench.web.rendering import Notice, page, redirect
from workbench.web.uploads import Upload
from workbench.wording import verdicts_text

router = APIRouter()

MOST_LISTED = 200
RECENT_RUNS = 10


@router.get("/recognize")
def form(request: Request, library: Served) -> Response:
    return _form(request, library, Recognizing())


@router.post("/recognize", dependencies=JOB)
def recognize(request: Request, library: Served, upload: Annotated[Upload, File()]) -> Response:
    try:
        with warnings_heard() as warnings:
            results = upload.recognize(library)
    except WorkbenchError as error:
        return _form(request, library, upload, error)
    notice = Notice(verdicts_text(results), warnings)
    if results and results[0].run:
        return redirect(request, f"/runs/{results[0].run}", notice)
    return page(request, "unsaved.html", notice=notice, results=results[:MOST_LISTED], total=len(results))


@router.get("/runs/{id}")
def run(request: Request, library: Served, id: int) -> Response:
    return page(request, "run.html", run=library.run(id), results=library.run_results(id, MOST_LISTED))


def _form(
    request: Request, library: Library, form: Recognizing, problem: Exception | None = None
) -> Response:
    return page(
        request,
        "recognize.html",
        status=400 if problem else 200,
        problem=problem,
        form=form,
        models=library.model_names(),
        runs=library.runs(limit=RECENT_RUNS),
        has_emitters=bool(library.emitters(limit=1)),
        max_upload_mb=request.app.state.max_upload_mb,
    )
