"""The server: against llama-cpp-python's own, under a crowd, and at rest."""

import os
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import httpx

from grow_narrator.app.narrator import Narrator
from grow_narrator.bench.inputs import TWELVE_MEGAPIXELS, camera_sized, distinct_verdicts
from grow_narrator.bench.servers import OPENAI_CHAT, our_server, post, running, user_turn
from grow_narrator.bench.timing import Bench, Figures, resident_mb, scratch_home, seconds
from grow_narrator.evals.narration.suite import naive_prompt
from grow_narrator.narrator.backends.model_files import gguf_file

CLIENTS, CROWD = 4, 50


def _per_second(http: httpx.Client, bodies: list[Any]) -> tuple[float, list[str]]:
    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        replies = list(clients.map(partial(post, http, OPENAI_CHAT), bodies))
    rate = len(bodies) / (time.perf_counter() - started)
    return rate, [reply.json()["choices"][0]["message"]["content"] for reply in replies]


def run(bench: Bench) -> Figures:
    narrator, figures = bench.narrator, dict[str, dict[str, Any]]()
    findings = distinct_verdicts(narrator.catalogue, random.Random(0), bench.rounds + 1, "finding")
    verdicts = [one.model_copy(update={"camera": f"Row {n}"}) for n, one in enumerate(findings)]
    chats = [{"messages": [user_turn(f"How is {verdict.camera}?")]} for verdict in verdicts]
    with scratch_home(bench):
        tent = Narrator().tent
        for verdict in verdicts:
            tent.post_verdict(verdict, "bench")
        # Discard the verdicts' alerts, or the server would narrate them while it is being timed.
        tent.history.alerts.remove_from_outbox(tent.history.alerts.undelivered("log"), "log")
        with our_server("--no-cache") as (http, pid):
            post(http, OPENAI_CHAT, chats[0])
            ours, texts = _per_second(http, chats[1:])
            figures |= _under_a_crowd(http, pid, chats, 1 if bench.quick else 4)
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
    model, threads = narrator.language_model.llama(), str(narrator.settings.threads)
    command = [
        sys.executable,
        "-m",
        "llama_cpp.server",
        "--model",
        str(gguf_file(narrator.settings.model)),
        "--host",
        "127.0.0.1",
    ]
    # Without --interrupt_requests false, their server cuts one request short when the next arrives.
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
    with running(lambda port: [*command, "--port", port], lambda http: http.get("/v1/models").is_success) as (http, _):
        post(http, OPENAI_CHAT, bodies[0])
        return _per_second(http, bodies[1:])[0]


def _cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _under_a_crowd(http: httpx.Client, pid: int, chats: list[Any], waves: int) -> Figures:
    statuses, health, memory = Counter[int](), [], []
    post(http, "/api/v1/photos", camera_sized(None, TWELVE_MEGAPIXELS))
    with ThreadPoolExecutor(CROWD) as crowd, httpx.Client(base_url=http.base_url, trust_env=False) as monitor:
        for _ in range(waves):
            waiting = [crowd.submit(http.post, OPENAI_CHAT, json=chats[n % len(chats)]) for n in range(CROWD)]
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
