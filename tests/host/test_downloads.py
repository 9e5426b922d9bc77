"""Downloads and converted models that are interrupted or damaged."""

import hashlib
import os
import signal
import subprocess
import sys

import pytest

from grow_narrator.host.downloads import hub_file
from grow_narrator.host.errors import ModelError
from grow_narrator.narrator.backends.model_files import gguf_file
from grow_narrator.vision.backbone import backbone_file

NARRATOR = [sys.executable, "-m", "grow_narrator"]
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def whole_files(folder):
    return sorted(path.suffix for path in folder.iterdir() if path.suffix != ".lock")


@pytest.mark.slow
def test_two_processes_starting_at_once(models, photo):
    both = [
        subprocess.Popen(
            [*NARRATOR, "walk", photo, "--answer", "pot=dry", "--mode", "plain", "--json"], stdout=subprocess.PIPE
        )
        for _ in range(2)
    ]
    assert all(b'"verdict"' in process.communicate()[0] for process in both)
    assert whole_files(models) == [".onnx"]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_an_interrupted_conversion(models, cli, tmp_path, ending):
    (tmp_path / "verdict").write_text('{"status": "learning"}')
    command = ["narrate", str(tmp_path / "verdict"), "--model", SMALL_MODEL, "--json"]
    # Stopped as it is about to put the file in place, since polling for that moment would be a race.
    pause = (
        "import pathlib, signal, time; signal.signal(2, signal.default_int_handler);"
        "pathlib.Path.replace = lambda *_: print(flush=True) or time.sleep(600);"
        "from grow_narrator.cli.main import main; main()"
    )
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
        hub_file(SMALL_MODEL, name)
    with subprocess.Popen(
        [sys.executable, "-c", pause, *command], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.send_signal(ending)
        assert b"Traceback" not in process.stderr.read()
    assert whole_files(models) == [".partial"] * (ending == signal.SIGKILL)
    assert cli(*command).lines[0]["narration"]["mode"] == "guided"
    assert whole_files(models) == [".gguf"]


@pytest.mark.parametrize(
    ("checksum", "damaged"),
    [("none", "[7"), (hashlib.sha256(b"[7]").hexdigest(), "[8]"), (hashlib.sha1(b"blob 3\0[7]").hexdigest(), "[8]")],
)
def test_a_download_that_was_damaged_on_disk_is_fetched_again(serve, tmp_path, checksum, damaged):
    def hub(handler):
        handler.send_response(200)
        for name, value in {"Content-Length": 3, "ETag": f'"{checksum}"', "X-Repo-Commit": "c" * 40}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(b"" if handler.command == "HEAD" else b"[7]")

    fetch = "from grow_narrator.narrator.backends.gguf_convert import _hub_json; print(_hub_json('a/b', 'c.json'))"
    variables = os.environ | {"HF_ENDPOINT": serve(hub), "HF_HUB_CACHE": str(tmp_path / "hub")}
    for _ in range(2):
        assert subprocess.check_output([sys.executable, "-c", fetch], env=variables) == b"[7]\n"
        next((tmp_path / "hub").rglob("snapshots/*/c.json")).write_text(damaged)


def test_an_interrupted_download(models, serve, tmp_path):
    content, cut = os.urandom(50_000), [True]

    def hub(handler):
        handler.send_response(200)
        for name, value in {"Content-Length": len(content), "ETag": '"e"', "X-Repo-Commit": "c" * 40}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(b"" if handler.command == "HEAD" else content[:100] if cut else content)

    fetch = "import time; time.sleep = lambda _: None\n"  # The client waits between its tries.
    fetch += "from grow_narrator.host.downloads import *; print(hub_file_copy('a/b', 'm.gguf'))"
    variables = os.environ | {
        "HF_ENDPOINT": serve(hub),
        "HF_HOME": str(tmp_path / "hub"),
        "HF_HUB_CACHE": str(tmp_path / "hub"),
    }
    first = subprocess.run([sys.executable, "-c", fetch], env=variables, capture_output=True, text=True)
    assert ModelError.__name__ in first.stderr and whole_files(models) == []
    cut.clear()
    subprocess.run([sys.executable, "-c", fetch], env=variables, check=True, capture_output=True)
    assert (models / "a--b--m.gguf").read_bytes() == content


@pytest.mark.slow
def test_damaged_models_in_the_cache_are_made_again(models, cli, photo):
    def run():
        verdict = cli("check", photo, "--no-narration", "--json").lines[0]
        narration = cli(
            "narrate", "-", "--ask", "What now?", "--model", SMALL_MODEL, "--no-cache", "--json", stdin=[verdict]
        )
        return verdict, narration.lines[0]["intent"], narration.lines[0]["narration"]["mode"]

    sound = run()
    for path in models.iterdir():
        os.truncate(path, path.stat().st_size // 2)
    assert run() == sound and sound[1:] == ("action", "guided")


@pytest.mark.slow
def test_changed_weights_that_would_still_load_are_noticed(models, cli, photo):
    sound = cli("check", photo, "--no-narration", "--json").lines
    content = backbone_file().read_bytes()
    with backbone_file().open("r+b") as file:
        file.seek(len(content) // 2)
        file.write(bytes(4096))
    assert cli("check", photo, "--no-narration", "--json").lines == sound
    assert backbone_file().read_bytes() == content


@pytest.mark.slow
def test_a_language_model_that_loads_but_gives_no_numbers_is_made_again(models, cli, blight):
    path = gguf_file(SMALL_MODEL)
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(b"\xff" * 2**20)
    done = cli("narrate", "-", "--model", SMALL_MODEL, "--json", stdin=[blight])
    assert (done.lines[0]["narration"]["mode"], "Preparing" in done.stderr) == ("guided", True)
