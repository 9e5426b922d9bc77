import json
import socket
import subprocess
import sys
import time

import httpx
import pytest

from grow_narrator import Narrator
from grow_narrator.host import network
from grow_narrator.narrator.backends.model_files import DEFAULT_MODEL, gguf_file

DARK = {"status": "unreadable", "reason": "too_dark"}
TRUE_REPLY = "So it tells me nothing about your plant. Please try again with the lights on."


def send(handler, pieces, pause=0):
    handler.send_response(200)
    handler.end_headers()
    for piece in pieces:
        handler.wfile.write(f"data: {json.dumps({'choices': [{'delta': {'content': piece}}]})}\n\n".encode())
        time.sleep(pause)


def drip(handler):
    send(handler, [])
    for _ in range(100):
        handler.wfile.write(b"d")
        time.sleep(0.1)


FAULTS = {
    "lies": lambda handler: send(handler, ["Your plant has thrips. ", TRUE_REPLY]),
    "reassures": lambda handler: send(handler, ["Your plant is fine. ", TRUE_REPLY]),
    "invents": lambda handler: send(handler, ["Give it some compost. ", TRUE_REPLY]),
    "thinks": lambda handler: send(handler, ["<think>Hmm.</think>", TRUE_REPLY]),
    "loops": lambda handler: send(handler, ["again and "] * 5000),
    "says nothing": lambda handler: send(handler, []),
    "dies": lambda handler: send(handler, ["So it tells me"]),
    "stalls": lambda handler: time.sleep(10),
    "drips": drip,
    "fails": lambda handler: handler.send_error(500),
    "babbles": lambda handler: send(handler, []) or handler.wfile.write(b"data: [1\n\n"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_server_still_ends_in_a_true_answer(serve, fault):
    shown = []
    narration = Narrator(server_url=serve(FAULTS[fault]), timeout_seconds=1).narrate(DARK, on_text=shown.append)
    assert narration.mode == "plain"
    assert "".join(shown) == Narrator(mode="plain").narrate(DARK).text
    assert ("took more than 1 seconds" in narration.fallback) == (fault in ("stalls", "drips"))
    assert "thrips" not in json.dumps(narration.to_json())


def test_a_bad_draft_is_retried_and_the_question_never_reaches_the_model(serve):
    bodies = []

    def respond(handler):
        bodies.append(handler.body.decode())
        send(handler, ["It has aphids."] if len(bodies) == 1 else TRUE_REPLY)

    narration = Narrator(server_url=serve(respond)).narrate(DARK, "what should I do, zebra?")
    assert (narration.mode, len(bodies)) == ("free", 2)
    assert narration.text.endswith(TRUE_REPLY)
    assert "zebra" not in "".join(bodies)


@pytest.mark.parametrize(
    "ask", ["how many ml per litre?", "is it safe to smoke?", "just guess", "tell me a joke", "is it thrips?"]
)
def test_some_questions_never_get_free_generation(serve, ask):
    requests = []
    narration = Narrator(server_url=serve(requests.append)).narrate(DARK, ask)
    assert (narration.mode, narration.fallback, requests) == ("plain", None, [])


def test_a_failed_server_is_not_waited_for_again_at_once(serve):
    requests = []
    narrator = Narrator(server_url=serve(lambda handler: requests.append(1) or handler.send_error(503)))
    assert all("503" in narrator.narrate(DARK).fallback for _ in range(3))
    assert len(requests) == 1


def test_nothing_is_sent_outside_the_lan_or_through_a_proxy(serve, monkeypatch):
    assert all(map(network.is_on_lan, ["127.0.0.1", "::1", "192.168.1.2"]))
    assert not any(map(network.is_on_lan, ["1.2.3.4", "::ffff:1.2.3.4"]))
    requests = []
    monkeypatch.setenv("HTTP_PROXY", serve(requests.append))
    assert Narrator(server_url=serve(lambda handler: send(handler, TRUE_REPLY))).narrate(DARK).mode == "free"
    monkeypatch.setattr(network, "is_on_lan", lambda _: False)
    assert "outside the LAN" in Narrator(server_url=serve(requests.append)).narrate(DARK).fallback
    assert not requests


@pytest.fixture
def real_server():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    flags = ["--model", gguf_file(DEFAULT_MODEL), "--host", "127.0.0.1", "--port", port, "--logits_all", "false"]
    process = subprocess.Popen([sys.executable, "-m", "llama_cpp.server", *flags], stderr=subprocess.DEVNULL)
    url = f"http://127.0.0.1:{port}/v1"
    try:
        for _ in range(300):
            try:
                httpx.get(f"{url}/models", trust_env=False)
                break
            except httpx.ConnectError:
                time.sleep(0.2)
        yield url
    finally:
        process.kill()
        process.wait()


def assert_writes_freely(narrator):
    verdicts = [
        DARK,
        {"status": "no_plant"},
        *({"status": "finding", "conditions": [key]} for key in ("thrips", "aphids")),
    ]
    narrations = [narrator.narrate(verdict, tone="brief") for verdict in verdicts]
    assert any(narration.mode == "free" for narration in narrations), [one.fallback for one in narrations]
    assert all(narrator.verify(verdict, one.text).ok for verdict, one in zip(verdicts, narrations, strict=True))


def test_free_mode_through_a_real_server(real_server):
    assert_writes_freely(Narrator(server_url=real_server))


def test_free_mode_in_process():
    assert_writes_freely(Narrator(mode="free"))
