"""The API's reference, from its OpenAPI description."""

from fastapi import APIRouter, Request, Response

from workbench.web.rendering import page

router = APIRouter()


@router.get("/api")
def reference(request: Request) -> Response:
    return page(request, "reference.html", api=request.app.openapi(), base_url=request.base_url)
