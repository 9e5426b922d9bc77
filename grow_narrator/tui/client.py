"""Calling the REST API. Replies stay plain JSON, since only the server knows its user's catalogue."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx
from httpx_sse import EventSource

from grow_narrator.tui.wording import TuiError

_NO_SUCH_ROUTE = "Not Found"


class Client:
    def __init__(self, url: str, key: str | None) -> None:
        self.url = url
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        # A first reply may wait for a model to download. Plain HTTP needs no certificates, which are slow to load.
        timeout, verify = httpx.Timeout(900, connect=5), url.startswith("https")
        self._http = httpx.AsyncClient(base_url=url, headers=headers, timeout=timeout, trust_env=False, verify=verify)

    async def get(self, path: str, **query: Any) -> Any:
        return json.loads(await self.fetch("GET", path, params=_given(query)))

    async def send(self, path: str, body: Any = None, method: str = "POST") -> Any:
        return json.loads(await self.fetch(method, path, json=body) or b"null")

    async def post_photo(self, photo: bytes, crop: str | None) -> Any:
        return json.loads(
            await self.fetch("POST", "photos", content=photo, params=_given({"crop": crop, "narrate": False}))
        )

    async def fetch(self, method: str, path: str, **request: Any) -> bytes:
        async with self._reply(method, path, **request) as reply:
            return await reply.aread()

    async def lines(self, path: str, body: Any) -> AsyncIterator[Any]:
        async with self._reply("POST", path, json=body) as reply:
            async for line in reply.aiter_lines():
                fields = json.loads(line)
                if "error" in fields:
                    raise TuiError(fields["error"]["message"])
                if fields.get("done"):
                    return
                yield fields
        raise TuiError("The answer was cut off.")

    async def events(self) -> AsyncIterator[Any]:
        """The server's events, with an empty dict for each ping."""
        async with self._reply("GET", "events", timeout=45) as reply:
            async for event in EventSource(reply).aiter_sse():
                yield event.json() if event.data else {}

    async def close(self) -> None:
        await self._http.aclose()

    @asynccontextmanager
    async def _reply(self, method: str, path: str, **request: Any) -> AsyncIterator[httpx.Response]:
        try:
            async with self._http.stream(method, path if path[0] == "/" else f"/api/v1/{path}", **request) as reply:
                if not reply.is_success:
                    await reply.aread()
                    raise TuiError(self._failure(reply.json()["error"]["message"]))
                yield reply
        except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
            raise TuiError(
                f"The server at {self.url} is not answering as it should ({type(error).__name__})."
            ) from error

    def _failure(self, message: str) -> str:
        if message.startswith(_NO_SUCH_ROUTE):
            return f"The server at {self.url} runs another version. Upgrade both ends, and restart the server."
        return message


def _given(query: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in query.items() if value is not None}
