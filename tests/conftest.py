import http.server
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from datetime import datetime, timedelta
from pathlib import Path

import httpx
import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from grow_narrator import Narrator
from grow_narrator.evals.scenes import scene_jpeg
from grow_narrator.guide.catalogue import built_in_catalogue
from grow_narrator.narrator.checking.checker import Checker
from grow_narrator.tent.sources.frames import Frame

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
def healthy_leaf(photos):
    return sorted((photos / "taiwan/tomato/healthy").iterdir())[0]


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

            do_GET = do_HEAD = do_POST = do_PUT = answer

            def log_message(self, *_):
                pass

        servers.append(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.02,), daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


class Rig:
    """One camera in a tent, fed drawn frames on a clock that the test winds."""

    def __init__(self, tent, name="Tent", crop="cannabis", start=None):
        self.tent, self.time, self.readings = tent, start or datetime(2026, 3, 2, 6), []
        self.camera = tent.add_camera(name, str(tent.narrator.home), crop=crop)

    def feed(self, count=1, every=2, content=None, **scene):
        for _ in range(count):
            self.time += timedelta(hours=every)
            frame = Frame(content or scene_jpeg(seed=len(self.readings), **scene), self.time, "test")
            self.readings.append(self.tent.ingest(self.camera, frame))
        return self.readings[-count:]

    def confirmed(self, **scene):
        self.feed(12, **scene)
        self.tent.confirm(self.camera.id)
        return self

    @property
    def verdict(self):
        return self.readings[-1].verdict

    @property
    def alerts(self):
        rows = self.tent.history.database.all("SELECT kind FROM alerts WHERE camera = ?", self.camera.id)
        return [row[0] for row in rows if row[0] != "learning"]


@pytest.fixture
def open_tent(narrator):
    """A tent in this test's home, with plain wording and the session's loaded backbone."""

    def make(**settings):
        own = Narrator(**{"mode": "plain"} | settings)
        own.chain.backbone = narrator.chain.backbone
        return own.tent

    return make


@pytest.fixture
def tent(open_tent):
    return open_tent()


@pytest.fixture
def make_rig(tent):
    return lambda *arguments, **options: Rig(options.pop("tent", tent), *arguments, **options)


@pytest.fixture
def rig(make_rig):
    return make_rig()


@pytest.fixture(scope="session")
def eventually():
    def wait(condition, seconds=60):
        give_up = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < give_up, "it never happened"
            time.sleep(0.05)
        return result

    return wait


class Served:
    """`narrator serve` in a process of its own, on a free loopback port."""

    def __init__(self, home, *flags, **variables):
        self.home, self.log = home, home / f"log-{time.monotonic_ns()}"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "grow_narrator", "serve", "--port", "0", *flags],
                env=os.environ | {"NARRATOR_HOME": str(home)} | variables,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        announcement = self.process.stdout.readline()
        assert announcement.startswith("Serving on"), self.log.read_text()
        self.url, self.key = announcement.split()[-1], (home / "key").read_text().strip()
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self.keyed = {"Authorization": f"Bearer {self.key}"}

    def stop(self):
        self.http.close()
        self.process.terminate()
        self.process.communicate(timeout=60)
        assert "Traceback" not in self.log.read_text(), self.log.read_text()


@pytest.fixture
def start_server(home):
    started = []

    def start(*flags, home=home, **variables):
        started.append(Served(home, *flags, **variables))
        return started[-1]

    yield start
    for server in started:
        server.stop()


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory, no_personal_settings):
    """The real default models, with no cameras."""
    server = Served(tmp_path_factory.mktemp("served"))
    yield server
    server.stop()


@pytest.fixture(scope="session")
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as free:
            return free.getsockname()[1]

    return find


class Mosquitto:
    """A real broker, and a client that records every message on it."""

    PROGRAM = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")

    def __init__(self, folder, port, eventually, more_settings):
        self.port, self.url, self.messages = port, f"mqtt://127.0.0.1:{port}", []
        self._eventually, self._folder = eventually, folder
        (folder / "broker.conf").write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\nuser root\nlog_type all\n"
            f"persistence true\npersistence_location {folder}/\n{more_settings}\n"
        )
        self.start()
        self.client = Client(CallbackAPIVersion.VERSION2, "observer", clean_session=False)
        self.client.on_message = lambda _, __, message: self.messages.append((message.topic, message.payload))
        self.client.connect_async("127.0.0.1", self.port)
        self.client.loop_start()
        eventually(self.client.is_connected)
        self.client.subscribe("#", qos=1)
        eventually(lambda: "SUBACK to observer" in self.log())

    def start(self):
        with (self._folder / "broker.log").open("a") as log:
            self.process = subprocess.Popen([self.PROGRAM, "-c", self._folder / "broker.conf"], stderr=log)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def log(self):
        return (self._folder / "broker.log").read_text()

    def on(self, ending):
        return [payload for topic, payload in list(self.messages) if topic.endswith(ending)]

    def latest(self, ending):
        return json.loads(self._eventually(lambda: self.on(ending))[-1])


@pytest.fixture
def start_broker(tmp_path, free_port, eventually):
    if not Mosquitto.PROGRAM:
        pytest.skip("needs Mosquitto")
    started = []

    def start(more_settings=""):
        started.append(Mosquitto(tmp_path, free_port(), eventually, more_settings))
        return started[-1]

    yield start
    for mosquitto in started:
        mosquitto.client.disconnect()
        mosquitto.client.loop_stop()
        mosquitto.stop()


@pytest.fixture
def broker(start_broker):
    return start_broker()


@pytest.fixture
def wilting_home(make_rig):
    """A camera whose plant has just wilted, and a quiet one. Both have names that look like markup."""
    start = datetime.now() - timedelta(hours=34)
    wilting = make_rig("<b>Tent</b> [/red]", start=start).confirmed()
    wilting.feed(1)
    wilting.feed(4, droop=1)
    quiet = make_rig("Bud Rot Betty", crop="tomato", start=start + timedelta(hours=8)).confirmed()
    quiet.feed(1)
    return wilting


@pytest.fixture
def in_namespace():
    """Runs a shell script with its own mounts, and a network that has only loopback."""
    unshare = ["unshare", "--map-root-user", "--mount", "--net"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("needs user namespaces")
    loopback_up = (
        "import fcntl, socket, struct; fcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 65))"
    )
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    return lambda script: subprocess.run(
        [*unshare, "sh", "-c", f'python -c "{loopback_up}"\n{script}'],
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        timeout=300,
    )
