"""One shape for every error, which is OpenAI's. Ollama's routes take a bare string instead."""

import json
import logging
import re
from collections.abc import AsyncIterator
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, StreamingResponse

from grow_narrator.host.errors import CameraError, InputError, NarratorError, NotFoundError
from grow_narrator.narrator.backends.interface import AbandonedError

RETRY_AFTER_SECONDS = 2
CLIENT_LEFT = 499
_STATUSES = {NotFoundError: 404, InputError: 400, CameraError: 502, NarratorError: 503}

log = logging.getLogger(__name__)


def describe(error: Exception) -> tuple[int, str]:
    """The HTTP status and message for an error. No message quotes a request's values, which may be passwords."""
    if isinstance(error, NarratorError):
        return next(status for kind, status in _STATUSES.items() if isinstance(error, kind)), str(error)
    if isinstance(error, RequestValidationError):
        faults = [
            f"{'.'.join(str(step)[:40] for step in one['loc'][1:]) or 'body'}: {one['msg']}"
            for one in error.errors()[:5]
        ]
        return 400, f"Invalid request: {'; '.join(faults)}. Send JSON, as /docs describes."
    if isinstance(error, HTTPException):
        return error.status_code, f"{error.detail.rstrip('.')}."
    if isinstance(error, AbandonedError):
        return CLIENT_LEFT, "The client left."
    log.error("A request failed", exc_info=error)
    return 500, "The server failed. Its log has the details."


def error_body(path: str, status: int, message: str) -> dict[str, Any]:
    message = message.encode(errors="replace").decode()
    if re.match(r"/api/(?!v1/)", path):
        return {"error": message}
    code = "client_left" if status == CLIENT_LEFT else re.sub(r"\W", "_", HTTPStatus(status).phrase.lower())
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "code": code, "param": None}}


def error_response(path: str, status: int, message: str) -> JSONResponse:
    # Without x-should-retry, OpenAI's client would send a failing photo three times.
    headers = {"Retry-After": str(RETRY_AFTER_SECONDS)} if status == 429 else {"x-should-retry": "false"}
    return JSONResponse(
        error_body(path, status, message), status, headers | ({"WWW-Authenticate": "Bearer"} if status == 401 else {})
    )


def json_lines(lines: AsyncIterator[dict[str, Any]]) -> StreamingResponse:
    """The last line is {"done": true} or an error, so that a stream cut short cannot pass for a whole one."""

    async def encoded() -> AsyncIterator[str]:
        try:
            async for line in lines:
                yield json.dumps(line) + "\n"
            yield '{"done": true}\n'
        except Exception as error:
            yield json.dumps(error_body("/", *describe(error))) + "\n"

    return StreamingResponse(encoded(), media_type="application/x-ndjson")
