import http.server
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from grow_narrator import Narrator
from grow_narrator.narrator.grounding.checker import Checker
from grow_narrator.verdicts.catalogue import built_in_catalogue

PHOTOS = Path(__file__).parents[2] / "shared" / "data" / "photos"


@pytest.fixture(scope="session", autouse=True)
def no_personal_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NARRATOR_") and name != "NARRATOR_CACHE_DIR"]:
            patch.delenv(name)
        patch.setenv("NARRATOR_HOME", str(tmp_path_factory.mktemp("shared-home")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("NARRATOR_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def photos():
    if not PHOTOS.is_dir():
        pytest.skip("needs the photo collection in ../shared/data/photos")
    return PHOTOS


@pytest.fixture(scope="session")
def blighted_leaf(photos):
    return sorted((photos / "plantdoc/tomato/late_blight").iterdir())[7]


@pytest.fixture(scope="session")
def catalogue():
    return built_in_catalogue()


@pytest.fixture(scope="session")
def checker(catalogue):
    return Checker(catalogue)


@pytest.fixture(scope="session")
def narrator(no_personal_settings):
    """The real default models."""
    return Narrator(cache=False)


@pytest.fixture
def blight():
    return {"status": "finding", "crop": "tomato", "conditions": ["late_blight"], "confidence": 0.8}


@pytest.fixture(scope="session")
def cases():
    def read(name):
        return [json.loads(line) for line in (Path(__file__).parent / "data" / name).read_text().splitlines()]

    return read


@pytest.fixture
def cli():
    def run(*arguments, stdin=None, **variables):
        text = stdin if stdin is None or isinstance(stdin, str) else "\n".join(map(json.dumps, stdin))
        command = [sys.executable, "-m", "grow_narrator", *map(str, arguments)]
        done = subprocess.run(command, input=text, capture_output=True, text=True, env=os.environ | variables)
        assert "Traceback" not in done.stderr, done.stderr
        done.lines = [json.loads(line) for line in done.stdout.splitlines() if line.startswith('{"')]
        return done

    return run


@pytest.fixture
def serve():
    """Start a loopback server that answers every request with `respond(handler)`, and give its URL."""
    servers = []

    def start(respond):
        class Handler(http.server.BaseHTTPRequestHandler):
            def answer(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                try:
                    respond(self)
                except ConnectionError:
                    self.close_connection = True

            do_GET = do_HEAD = do_POST = answer

            def log_message(self, *_):
                pass

        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.02,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
