import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from grow_narrator import Narrator, NarratorError
from grow_narrator.evals.scenes import scene_jpeg
from grow_narrator.guide.catalogue import built_in_catalogue
from grow_narrator.narrator.backends.model_files import DEFAULT_MODEL, gguf_file
from grow_narrator.narrator.checking.checker import Checker
from grow_narrator.training.packs.manager import PackManager
from grow_narrator.vision.backbone import backbone_file

pytest_plugins = ["tests.fixtures.board", "tests.fixtures.cameras", "tests.fixtures.servers"]

PHOTOS = Path(__file__).parents[2] / "shared" / "data" / "photos"


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="Run the tests that are marked slow too.")


def pytest_configure(config):
    if config.getoption("numprocesses"):
        # The workers already fill the cores, and these libraries crawl when their threads have to share one.
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


def pytest_sessionstart():
    """The large models are fetched first, so that a slow download counts against no test's deadline."""
    with suppress(NarratorError):
        gguf_file(DEFAULT_MODEL)
        backbone_file()


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since many tests wait for a server. Each worker takes up to 2 GB."""
    return min(os.cpu_count() + 1, 4)


def pytest_collection_modifyitems(config, items):
    slow = [item for item in items if item.get_closest_marker("slow")]
    quick = [item for item in items if not item.get_closest_marker("slow")]
    if config.getoption("--all"):
        items[:] = slow + quick  # A slow test that came last would leave the other workers idle.
    else:
        config.hook.pytest_deselected(items=slow)
        items[:] = quick


@pytest.fixture(scope="session", autouse=True)
def no_personal_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NARRATOR_") and name != "NARRATOR_CACHE_DIR"]:
            patch.delenv(name)
        if "PYTEST_XDIST_WORKER" in os.environ:
            patch.setenv("NARRATOR_THREADS", "1")  # As for the other libraries, above.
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


@pytest.fixture(scope="session")
def eventually():
    def wait(condition, seconds=60):
        give_up = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < give_up, "it never happened"
            time.sleep(0.05)
        return result

    return wait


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


@pytest.fixture(scope="session")
def plain(no_personal_settings):
    return Narrator(mode="plain")


@pytest.fixture
def photo(tmp_path):
    (path := tmp_path / "plänt one.jpg").write_bytes(scene_jpeg())
    return path


@pytest.fixture
def models(tmp_path, monkeypatch):
    """An empty cache of converted models. The hub's own cache still holds the downloads."""
    monkeypatch.setenv("NARRATOR_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / "models"


@pytest.fixture
def pack_manager(home):
    return lambda crop: PackManager(home, Narrator().chain, crop)
