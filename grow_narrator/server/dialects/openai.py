"""Chat in OpenAI's dialect. Unknown fields are ignored, and so is every turn but the user's."""

import json
import time
import uuid
from collections.abc import AsyncIterator
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from fastapi.sse import EventSourceResponse, format_sse_event
from pydantic import BaseModel

from grow_narrator.chat.state import Turn
from grow_narrator.server.context import MODEL, Abandoned, Server
from grow_narrator.server.dialects.common import reply_to, turn, users_turns, word_count
from grow_narrator.server.failures import describe, error_body

router = APIRouter(tags=["OpenAI dialect"])
_LISTED = {"id": MODEL, "object": "model", "created": 0, "owned_by": "local", "name": "Grow Narrator"}


class ImageUrl(BaseModel):
    url: str


class ContentPart(BaseModel):
    type: str
    text: str | None = None
    image_url: ImageUrl | str | None = None


class OpenAIMessage(BaseModel):
    role: str
    content: str | list[ContentPart] | None = None

    def as_turn(self) -> Turn:
        if not isinstance(self.content, list):
            return Turn(self.content or "")
        images = [part.image_url for part in self.content if part.image_url]
        return turn(
            "\n".join(part.text for part in self.content if part.text),
            [image if isinstance(image, str) else image.url for image in images],
        )


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ResponseFormat(BaseModel):
    type: str
    json_schema: dict[str, Any] | None = None


class CompletionRequest(BaseModel):
    messages: list[OpenAIMessage]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    response_format: ResponseFormat | None = None


@router.get("/v1/models")
async def list_models() -> dict[str, Any]:
    return {"object": "list", "data": [_LISTED]}


@router.get("/v1/models/{name:path}")
async def get_model(name: str) -> dict[str, Any]:
    """There is one model, and it answers to any name."""
    return _LISTED


@router.post("/v1/chat/completions")
async def complete_chat(request: CompletionRequest, server: Server, abandoned: Abandoned) -> Response:
    turns = users_turns((message.role, message.as_turn()) for message in request.messages)
    wanted = request.response_format
    json_form = wanted and wanted.type != "text" and ((wanted.json_schema or {}).get("schema") or True)
    pieces = await reply_to(server, turns, abandoned, json_form)
    head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": MODEL}

    def usage(text: str) -> dict[str, int]:
        asked, said = word_count(turns[-1].text), word_count(text)
        return {"prompt_tokens": asked, "completion_tokens": said, "total_tokens": asked + said}

    if not request.stream:
        text = "".join([piece async for piece in pieces])
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        return JSONResponse(head | {"object": "chat.completion", "choices": [choice], "usage": usage(text)})

    def event(**fields: Any) -> bytes:
        return format_sse_event(data_str=json.dumps(head | {"object": "chat.completion.chunk"} | fields))

    async def events() -> AsyncIterator[bytes]:
        text = ""
        try:
            async for piece in pieces:
                delta = {"content": piece} | ({} if text else {"role": "assistant"})
                text += piece
                yield event(choices=[{"index": 0, "delta": delta, "finish_reason": None}])
        except Exception as error:  # Just closing the stream would look like success.
            yield format_sse_event(data_str=json.dumps(error_body("/", *describe(error))))
            return
        yield event(choices=[{"index": 0, "delta": {}, "finish_reason": "stop"}])
        if request.stream_options and request.stream_options.include_usage:
            yield event(choices=[], usage=usage(text))
        yield format_sse_event(data_str="[DONE]")

    return EventSourceResponse(events())
