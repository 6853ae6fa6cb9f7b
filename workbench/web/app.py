"""Putting the routes together."""

from asyncio import Semaphore
from collections import OrderedDict
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from workbench.library import Library
from workbench.web import api, pictures, problems
from workbench.web.guard import Guard
from workbench.web.pages import editing, emitters, models, recognitions, reference, review, upload

UPLOAD_PATHS = ("/recognize", "/api/recognize")
# Those that wait hold no thread, so no number of uploads or pictures can keep a page from being served.
TURNS = {"job": 2, "change": 8, "picture": 4}


def create_app(library: Library, *, token: str | None = None, max_upload_mb: int = 500) -> FastAPI:
    """The pages and the API of an open library. Without a token, it answers only as localhost."""
    app = FastAPI(
        title="Emitter workbench",
        version=version("emitter-workbench"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # Both of FastAPI's viewers load their scripts from another host.
        redoc_url=None,
    )
    app.state.library, app.state.token, app.state.max_upload_mb = library, token, max_upload_mb
    app.state.turns = {kind: Semaphore(count) for kind, count in TURNS.items()}
    app.state.notices = OrderedDict()
    app.add_middleware(Guard, token=token, limits_mb=dict.fromkeys(UPLOAD_PATHS, max_upload_mb))
    for error in problems.HANDLED:
        app.add_exception_handler(error, problems.respond)
    app.include_router(api.router)
    for module in (emitters, editing, upload, recognitions, review, models, reference, pictures):
        app.include_router(module.router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[("workbench.web", "static")]))
    return app
