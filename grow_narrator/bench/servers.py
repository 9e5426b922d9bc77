"""Starting a server to time, and calling it."""

import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

import httpx

from grow_narrator.bench.timing import NARRATOR
from grow_narrator.host.errors import ModelError

OPENAI_CHAT = "/v1/chat/completions"


@contextmanager
def running(
    command: Callable[[str], Sequence[str]], is_ready: Callable[[httpx.Client], bool]
) -> Iterator[tuple[httpx.Client, int]]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    quiet = subprocess.DEVNULL
    with (
        subprocess.Popen(command(port), stdout=quiet, stderr=quiet) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600, trust_env=False) as http,
    ):
        try:
            give_up = time.monotonic() + 600
            while True:
                if process.poll() is not None or time.monotonic() > give_up:
                    raise ModelError("A server did not start", "Run `narrator doctor`.")
                with suppress(httpx.HTTPError):
                    if is_ready(http):
                        break
                time.sleep(0.1)
            yield http, process.pid
        finally:
            process.terminate()


def our_server(*flags: str) -> AbstractContextManager[tuple[httpx.Client, int]]:
    return running(
        lambda port: (*NARRATOR, "serve", "--port", port, *flags),
        lambda http: http.get("/health").json()["status"] == "ok",
    )


def get(http: httpx.Client, path: str) -> httpx.Response:
    return http.get(path).raise_for_status()


def post(http: httpx.Client, path: str, body: Any, headers: dict[str, str] | None = None) -> httpx.Response:
    return http.post(
        path, headers=headers, **{"content" if isinstance(body, bytes) else "json": body}
    ).raise_for_status()


def user_turn(text: str) -> dict[str, Any]:
    return {"role": "user", "content": text}
