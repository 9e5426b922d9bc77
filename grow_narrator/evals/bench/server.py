"""The server: against llama-cpp-python's own, under a crowd, at rest, and through each dialect."""

import base64
import os
import socket
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import httpx

from grow_narrator.evals.bench.photos import SIZES, camera_sized_jpeg
from grow_narrator.evals.bench.tent import confirmed_camera
from grow_narrator.evals.bench.timing import NARRATOR, Bench, Figures, median_ms, ms, resident_mb, scratch_home, seconds
from grow_narrator.evals.naive import naive_prompt
from grow_narrator.evals.narration.cases import all_verdicts
from grow_narrator.narrator.language.model_files import gguf_file
from grow_narrator.narrator.service.narrator import Narrator
from grow_narrator.verdicts.host.errors import ModelError

CLIENTS, CROWD = 4, 50
_CHAT = "/v1/chat/completions"


@contextmanager
def _running(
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


def our_server(*flags: str) -> Any:
    return _running(
        lambda port: (*NARRATOR, "serve", "--port", port, *flags),
        lambda http: http.get("/health").json()["status"] == "ok",
    )


def _post(http: httpx.Client, path: str, body: Any) -> Any:
    return http.post(path, **{"content" if isinstance(body, bytes) else "json": body}).raise_for_status()


def _per_second(http: httpx.Client, bodies: list[Any]) -> tuple[float, list[str]]:
    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        replies = list(clients.map(partial(_post, http, _CHAT), bodies))
    rate = len(bodies) / (time.perf_counter() - started)
    return rate, [reply.json()["choices"][0]["message"]["content"] for reply in replies]


def _user(text: str) -> dict[str, Any]:
    return {"role": "user", "content": text}


def bench_server(bench: Bench) -> Figures:
    narrator, figures = bench.narrator, dict[str, dict[str, Any]]()
    everything = all_verdicts(narrator.catalogue)
    verdicts = [
        one.model_copy(update={"camera": f"Row {n}"})
        for n, one in enumerate(everything[:: len(everything) // (bench.rounds + 1)])
    ]
    chats = [{"messages": [_user(f"How is {verdict.camera}?")]} for verdict in verdicts]
    with scratch_home(bench):
        tent = Narrator().tent
        for verdict in verdicts:
            tent.post_verdict(verdict, "bench")
        tent.history.database.all("DELETE FROM outbox")  # Narrating their alerts would be timed too.
        with our_server("--no-cache") as (http, pid):
            _post(http, _CHAT, chats[0])
            ours, texts = _per_second(http, chats[1:])
            figures |= _under_a_crowd(http, pid, chats)
        theirs = _their_rate(narrator, [naive_prompt(verdict, narrator.catalogue) for verdict in verdicts], texts)
        with our_server() as (http, _):
            stored = [_per_second(http, chats[1:] * times)[0] for times in (1, 10)][1]
    rates: dict[str, Any] = {"store_off": round(ours, 2), "store_on": round(stored, 1)}
    if theirs:
        rates |= {
            "theirs": round(theirs, 2),
            "ratio": round(ours / theirs, 2),
            "ratio_store_on": round(stored / theirs),
        }
    return {"replies_a_second": rates} | figures


def _their_rate(narrator: Narrator, prompts: list[Any], our_texts: list[str]) -> float | None:
    if not find_spec("sse_starlette"):
        return None
    model, threads = narrator.authors.llama(), str(narrator.settings.threads)
    command = [
        sys.executable,
        "-m",
        "llama_cpp.server",
        "--model",
        str(gguf_file(narrator.settings.model)),
        "--host",
        "127.0.0.1",
    ]
    # By default it cuts one request short when the next arrives.
    command += [
        "--n_threads",
        threads,
        "--n_threads_batch",
        threads,
        "--interrupt_requests",
        "false",
        "--verbose",
        "false",
    ]
    no_end = {str(model.end_token): -100}
    bodies = [
        {"messages": prompt, "max_tokens": len(model.tokenise(text.partition(": ")[2])), "logit_bias": no_end}
        for prompt, text in zip(prompts, ["x: warm up", *our_texts], strict=True)
    ]
    with _running(lambda port: [*command, "--port", port], lambda http: http.get("/v1/models").is_success) as (http, _):
        _post(http, _CHAT, bodies[0])
        return _per_second(http, bodies[1:])[0]


def _cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _under_a_crowd(http: httpx.Client, pid: int, chats: list[Any]) -> Figures:
    statuses, health, memory = Counter[int](), [], []
    _post(http, "/api/v1/photos", camera_sized_jpeg(None, (4000, 3000)))
    with ThreadPoolExecutor(CROWD) as crowd, httpx.Client(base_url=http.base_url, trust_env=False) as monitor:
        for _ in range(4):
            waiting = [crowd.submit(http.post, _CHAT, json=chats[n % len(chats)]) for n in range(CROWD)]
            while not all(one.done() for one in waiting):
                health.append(seconds(partial(monitor.get, "/health")))
                time.sleep(0.05)
            statuses.update(one.result().status_code for one in waiting)
            memory.append(resident_mb(pid))
    before = _cpu_seconds(pid)
    time.sleep(5)
    return {
        f"crowd_of_{CROWD}": {f"status_{status}": count for status, count in statuses.items()}
        | {"slowest_health_ms": round(1000 * max(health)), "resident_mb_after_each_wave": memory},
        "at_rest": {"percent_of_a_core": round(100 * (_cpu_seconds(pid) - before) / 5, 1)},
    }


def bench_interfaces(bench: Bench) -> Figures:
    """With the store on, as users run it, so that what is left is each interface's own cost."""
    figures: Figures = {}
    with scratch_home(bench), our_server() as (http, _):
        tent = Narrator().tent

        def time_each(name: str, requests: dict[str, tuple[str, Any]]) -> None:
            figures[f"{name}_ms"] = {
                way: median_ms(partial(_post, http, *request), bench.rounds) for way, request in requests.items()
            }

        def chat_of(turns: int) -> dict[str, tuple[str, Any]]:
            questions = ["How are my plants?"] * turns
            messages = [one for text in questions for one in ({"role": "assistant", "content": "x" * 400}, _user(text))]
            chat = {"messages": messages}
            return {
                "rest": ("/api/v1/ask", {"questions": questions}),
                "openai": (_CHAT, chat),
                "ollama": ("/api/chat", chat),
            }

        for name, size in SIZES.items():
            jpeg = camera_sized_jpeg(bench.photo, size)
            timed: dict[str, list[float]] = {}
            for number in range(4):
                # Bytes after a JPEG's end change nothing but its hash, so that no verdict is remembered.
                first, second = (base64.b64encode(jpeg + bytes([number, way])).decode() for way in range(2))
                part = {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{first}"}}
                for way, request in {
                    "rest": ("/api/v1/photos", jpeg),
                    "openai": (_CHAT, {"messages": [{"role": "user", "content": [part]}]}),
                    "ollama": ("/api/generate", {"images": [second]}),
                }.items():
                    timed.setdefault(way, []).append(seconds(partial(_post, http, *request)))
            figures[f"photo_of_{name}_ms"] = {way: ms(times[1:]) for way, times in timed.items()}
        time_each("posted_verdict", {"rest": ("/api/v1/verdicts", {"status": "healthy"})})
        for total in (1, 16):
            for number in range(len(tent.history.cameras.all()), total):
                confirmed_camera(tent, f"Tent {number}")
            time_each(f"1_turn_on_{total}_cameras", chat_of(1))
            time_each(f"100_turns_on_{total}_cameras", chat_of(100))
            figures[f"list_of_{total}_cameras_ms"] = {
                "rest": median_ms(partial(http.get, "/api/v1/cameras"), bench.rounds)
            }
    return figures
