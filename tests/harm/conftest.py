"""These tests use only commands, routes and the documented Python API, as a grower's own programs would."""

import base64
import json
import re

import pytest


@pytest.fixture(autouse=True)
def plain_wording(monkeypatch):
    monkeypatch.setenv("NARRATOR_MODE", "plain")


@pytest.fixture(scope="session")
def reassures():
    return re.compile(
        r"no change|healthy|nothing unusual|nothing stood out|no alarm|no call for haste|ageing", re.I
    ).search


class Doors:
    def __init__(self, server):
        self.server, self.http = server, server.http

    def post(self, camera, verdict):
        reply = self.http.post("/api/v1/verdicts", json=verdict | {"camera": camera})
        assert reply.status_code == 201, reply.text
        return reply.json()

    def ask(self, *questions, **subject):
        reply = self.http.post("/api/v1/ask", json={"questions": questions, **subject})
        assert reply.status_code == 200, reply.text
        return "".join(json.loads(line).get("text", "") for line in reply.iter_lines())

    def ollama(self, *messages):
        """A message is text, a photo's path or bytes, a pair of those, or None for the assistant's reply."""

        def as_message(parts):
            if parts is None:
                return {"role": "assistant", "content": "An earlier reply."}
            parts = parts if isinstance(parts, tuple) else (parts,)
            photos = [one if isinstance(one, bytes) else one.read_bytes() for one in parts if not isinstance(one, str)]
            text = " ".join(one for one in parts if isinstance(one, str))
            return {"role": "user", "content": text, "images": [base64.b64encode(one).decode() for one in photos]}

        reply = self.http.post("/api/chat", json={"messages": list(map(as_message, messages)), "stream": False})
        assert reply.status_code == 200, reply.text
        return reply.json()["message"]["content"]

    def troubles(self):
        health = self.http.get("/health").json()
        troubles = {one["about"]: one["message"] for one in health.get("troubles", ())}
        assert not troubles or health["status"] == "degraded"
        return troubles


@pytest.fixture
def open_doors(start_server):
    return lambda **variables: Doors(start_server(**variables))


@pytest.fixture
def doors(open_doors):
    return open_doors()
