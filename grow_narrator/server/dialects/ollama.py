"""Chat in Ollama's dialect. Unknown fields are ignored, and so is every turn but the user's."""

import hashlib
import json
import time
from collections.abc import AsyncIterator, Callable
from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel

from grow_narrator.host.errors import InputError
from grow_narrator.server.context import MODEL, Abandoned, Server
from grow_narrator.server.dialects.common import reply_to, turn, users_turns, word_count
from grow_narrator.server.failures import describe

NAME = f"{MODEL}:latest"
SPOKEN_VERSION = "0.12.0"
"""The Ollama version that this server reports. Open WebUI parses each part of it as a number."""

_DETAILS = {"format": "gguf", "family": MODEL, "families": [MODEL], "parameter_size": "", "quantization_level": ""}
_LISTED = {
    "name": NAME,
    "model": NAME,
    "modified_at": "2027-01-01T00:00:00Z",
    "size": 0,
    "digest": hashlib.sha256(NAME.encode()).hexdigest(),
    "details": _DETAILS,
}

router = APIRouter(tags=["Ollama dialect"])


class OllamaMessage(BaseModel):
    role: str
    content: str | None = None
    images: list[str] | None = None


class _RequestOptions(BaseModel):
    stream: bool | None = None
    format: str | dict[str, Any] | None = None
    keep_alive: float | str | None = None


class ChatRequest(_RequestOptions):
    messages: list[OllamaMessage] | None = None


class GenerateRequest(_RequestOptions):
    prompt: str | None = None
    images: list[str] | None = None


@router.get("/api/tags")
async def tags() -> dict[str, Any]:
    return {"models": [_LISTED]}


@router.get("/api/version")
async def version() -> dict[str, str]:
    return {"version": SPOKEN_VERSION}


@router.get("/api/ps")
async def running() -> dict[str, Any]:
    """Always an empty list, since this server has no model for a client to unload."""
    return {"models": []}


@router.post("/api/show")
async def show() -> dict[str, Any]:
    return {"model_info": {}, "details": _DETAILS, "capabilities": ["completion", "vision"], "template": ""}


@router.post("/api/pull")
async def pull() -> None:
    raise InputError("This server pulls no models", f"Choose the model {NAME}.")


@router.post("/api/chat")
async def chat(request: ChatRequest, server: Server, abandoned: Abandoned) -> Response:
    def wrap(text: str) -> dict[str, Any]:
        return {"message": {"role": "assistant", "content": text}}

    if not request.messages:
        return _loaded(request, wrap)
    turns = users_turns((one.role, turn(one.content or "", one.images or ())) for one in request.messages)
    started = time.perf_counter_ns()
    return await _respond(request, await reply_to(server, turns, abandoned, request.format), wrap, started)


@router.post("/api/generate")
async def generate(request: GenerateRequest, server: Server, abandoned: Abandoned) -> Response:
    def wrap(text: str) -> dict[str, Any]:
        return {"response": text}

    if not request.prompt and not request.images:
        return _loaded(request, wrap)
    turns, started = [turn(request.prompt or "", request.images or ())], time.perf_counter_ns()
    return await _respond(request, await reply_to(server, turns, abandoned, request.format), wrap, started)


def _line(fields: dict[str, Any]) -> dict[str, Any]:
    return {"model": NAME, "created_at": datetime.now(UTC).isoformat().replace("+00:00", "Z"), "done": False} | fields


def _loaded(request: _RequestOptions, wrap: Callable[[str], dict[str, Any]]) -> Response:
    """The reply to an empty request, which in Ollama's API means "load the model" or "unload it"."""
    return JSONResponse(
        _line(wrap("") | {"done": True, "done_reason": "unload" if request.keep_alive == 0 else "load"})
    )


async def _respond(
    request: _RequestOptions, pieces: AsyncIterator[str], wrap: Callable[[str], dict[str, Any]], started: int
) -> Response:
    def ending(text: str) -> dict[str, Any]:
        elapsed = time.perf_counter_ns() - started
        counts = {"prompt_eval_count": 0, "eval_count": word_count(text), "load_duration": 0, "prompt_eval_duration": 0}
        return {"done": True, "done_reason": "stop", "total_duration": elapsed, "eval_duration": elapsed} | counts

    if request.stream is False:
        text = "".join([piece async for piece in pieces])
        return JSONResponse(_line(wrap(text) | ending(text)))

    async def lines() -> AsyncIterator[str]:
        text = ""
        try:
            async for piece in pieces:
                text += piece
                yield json.dumps(_line(wrap(piece))) + "\n"
            yield json.dumps(_line(wrap("") | ending(text))) + "\n"
        except Exception as error:  # Send an error line, since a client takes a stream that just ends for a success.
            yield json.dumps({"error": describe(error)[1]}) + "\n"

    return StreamingResponse(lines(), media_type="application/x-ndjson")
