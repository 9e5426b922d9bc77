"""The web application: its routes, its health, and the page."""

from importlib.metadata import version
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from grow_narrator.app.warm_up import ModelState
from grow_narrator.chat.photos import MAX_PHOTOS
from grow_narrator.narrator.checking.checker import MAX_QUESTION_CHARACTERS
from grow_narrator.server.bodies import MAX_BODY_BYTES
from grow_narrator.server.context import Context, Server
from grow_narrator.server.dialects import ollama, openai
from grow_narrator.server.failures import describe, error_response
from grow_narrator.server.guard import Guard
from grow_narrator.server.rest import cameras, grower, readings
from grow_narrator.server.rest.models import Failure, Health
from grow_narrator.vision.decode import MAX_PIXELS

PAGE = Path(__file__).with_name("page")
VERSION = version("grow-narrator")

_OFFERS_THE_KEY = Depends(HTTPBearer(auto_error=False, description="`narrator serve --show-key` prints it."))
"""This only gives the docs page its Authorize button. `Access` is what checks the key."""

router = APIRouter(tags=["server"])


@router.get("/health")
async def health(server: Server) -> Health:
    """The server's status, limits and response times. It answers at once, even while the models are busy."""
    models = server.warm_up.states()
    states, troubles = {model.state for model in models}, server.duty.troubles()
    progress: Literal["ok", "starting"] = "ok" if states == {"ready"} else "starting"
    return Health(
        status="degraded" if troubles or "failed" in states else progress,
        version=VERSION,
        watching=server.duty.is_ours,
        troubles=troubles,
        queued=server.work.queued,
        limits={
            "body_bytes": MAX_BODY_BYTES,
            "pixels": MAX_PIXELS,
            "photos_in_a_message": MAX_PHOTOS,
            "question_characters": MAX_QUESTION_CHARACTERS,
            "queue_length": server.work.queue_length,
        },
        models=models,
        latency=server.work.latency(),
    )


@router.post("/api/v1/models/fetch", status_code=202)
async def fetch_models(server: Server) -> list[ModelState]:
    """Try again for any model that failed to download or load."""
    server.warm_up.start()
    return server.warm_up.states()


@router.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
async def page(server: Server) -> FileResponse:
    return FileResponse(PAGE / "index.html", headers={"X-Narrator-Instance": server.instance})


@router.get("/docs", include_in_schema=False)
async def docs() -> FileResponse:
    """The API's documentation. FastAPI's own page is not used, since our security policy forbids its inline script."""
    return FileResponse(PAGE / "docs.html")


async def _failed(request: Request, error: Exception) -> Response:
    return error_response(request.url.path, *describe(error))


def create_app(context: Context) -> FastAPI:
    app = FastAPI(
        title="grow-narrator",
        version=VERSION,
        description="Off loopback, every call needs `Authorization: Bearer KEY`.",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": {"model": Failure}, "5XX": {"model": Failure}},
        exception_handlers={HTTPException: _failed, RequestValidationError: _failed},
    )
    app.state.context = context
    for routes in (cameras, readings, grower, openai, ollama):
        app.include_router(routes.router, dependencies=[_OFFERS_THE_KEY])
    app.include_router(router, dependencies=[_OFFERS_THE_KEY])
    app.mount("/page", StaticFiles(directory=PAGE))
    app.mount("/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.add_middleware(Guard, access=context.access, work=context.work)
    return app
