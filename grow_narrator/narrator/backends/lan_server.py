"""An OpenAI-compatible server on the LAN, such as Ollama or llama-server."""

import queue
import threading
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import httpx
from httpx_sse import EventSource

from grow_narrator.host.errors import ModelError, NarratorError
from grow_narrator.host.network import connection_failure, require_lan, trusting
from grow_narrator.narrator.backends.interface import Deadline, Message

MAX_REPLY_BYTES = 1_000_000
_POLL_SECONDS = 0.2
"""How soon a request that nobody waits for is given up, while the server is silent."""
_NEXT_STEP = "Check server_url and model, and that the server is running."


class LanServer:
    def __init__(self, url: str, model: str, key: str | None = None, ca_file: Path | None = None) -> None:
        base = httpx.URL(url)
        path = base.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self._url = base.copy_with(path=f"{path}/chat/completions")
        self._name = base.netloc.decode()
        self._model = model
        self._ca_file = ca_file
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}

    def stream(
        self, messages: list[Message], *, seed: int, temperature: float, max_tokens: int, deadline: Deadline
    ) -> Generator[str, None, None]:
        body = {"model": self._model, "messages": messages, "seed": seed, "temperature": temperature}
        body |= {"max_tokens": max_tokens, "stream": True}
        # Socket time-outs bound neither a name look-up nor a server that drips bytes, so a thread does the waiting.
        pieces: queue.Queue[str | ModelError | None] = queue.Queue()
        abandoned = threading.Event()
        threading.Thread(target=self._fetch, args=(body, deadline.remaining(), pieces, abandoned), daemon=True).start()
        try:
            while True:
                try:
                    piece = pieces.get(timeout=min(deadline.remaining(), _POLL_SECONDS))
                except queue.Empty:
                    continue
                if piece is None:
                    return
                if isinstance(piece, ModelError):
                    raise piece
                yield piece
        finally:
            abandoned.set()

    def _fetch(
        self,
        body: dict[str, Any],
        seconds: float,
        pieces: "queue.Queue[str | ModelError | None]",
        abandoned: threading.Event,
    ) -> None:
        try:
            for piece in self._request(body, seconds):
                if abandoned.is_set():
                    return
                pieces.put(piece)
            pieces.put(None)
        except NarratorError as error:
            pieces.put(ModelError(error.cause, error.next_step))
        except (httpx.HTTPError, OSError) as error:
            failure = connection_failure(f"The server at {self._name}", error)
            pieces.put(ModelError(failure.cause, failure.next_step))
        except (ValueError, LookupError, TypeError, AttributeError):
            pieces.put(ModelError(f"The server at {self._name} did not answer as OpenAI's API does", _NEXT_STEP))

    def _request(self, body: dict[str, Any], seconds: float) -> Iterator[str]:
        require_lan(self._url.host)
        verify = trusting(self._ca_file) if self._url.scheme == "https" else False
        # A proxy named in the environment would carry the prompt off the LAN.
        with httpx.stream(
            "POST", self._url, json=body, headers=self._headers, timeout=seconds, trust_env=False, verify=verify
        ) as reply:
            if reply.status_code != httpx.codes.OK:
                raise ModelError(f"The server at {self._name} answered {reply.status_code}", _NEXT_STEP)
            # Small servers often label the stream wrongly or not at all, which httpx-sse would refuse.
            reply.headers["content-type"] = "text/event-stream"
            for event in EventSource(reply).iter_sse():
                if event.data.strip() == "[DONE]" or reply.num_bytes_downloaded > MAX_REPLY_BYTES:
                    return
                choices = event.json()["choices"] if event.data else []
                yield "".join(choice["delta"].get("content") or "" for choice in choices)
