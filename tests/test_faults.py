"""Interruptions, damage, full disks and hostile sizes, and what the product does with the network."""

import hashlib
import os
import re
import resource
import shutil
import signal
import struct
import subprocess
import sys
import zlib
from datetime import datetime
from pathlib import Path

import pytest
from PIL import Image

from grow_narrator.evals.scenes import scene_jpeg, write_time_lapse
from grow_narrator.host.downloads import hub_file
from grow_narrator.host.errors import ModelError
from grow_narrator.host.folders import cache_folder
from grow_narrator.narrator.backends.model_files import gguf_file
from grow_narrator.vision.backbone import backbone_file

NARRATOR = [sys.executable, "-m", "grow_narrator"]
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def photo(tmp_path):
    (path := tmp_path / "plänt one.jpg").write_bytes(scene_jpeg())
    return path


@pytest.fixture
def models(tmp_path, monkeypatch):
    """An empty cache of converted models. The hub's own cache still holds the downloads."""
    monkeypatch.setenv("NARRATOR_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / "models"


def whole_files(folder):
    return sorted(path.suffix for path in folder.iterdir() if path.suffix != ".lock")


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


def test_changed_weights_that_would_still_load_are_noticed(models, cli, photo):
    sound = cli("check", photo, "--no-narration", "--json").lines
    content = backbone_file().read_bytes()
    with backbone_file().open("r+b") as file:
        file.seek(len(content) // 2)
        file.write(bytes(4096))
    assert cli("check", photo, "--no-narration", "--json").lines == sound
    assert backbone_file().read_bytes() == content


def test_a_language_model_that_loads_but_gives_no_numbers_is_made_again(models, cli, blight):
    path = gguf_file(SMALL_MODEL)
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(b"\xff" * 2**20)
    done = cli("narrate", "-", "--model", SMALL_MODEL, "--json", stdin=[blight])
    assert (done.lines[0]["narration"]["mode"], "Preparing" in done.stderr) == ("guided", True)


def test_output_to_a_full_disk_gives_a_message():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*NARRATOR, "demo", "--mode", "plain"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n"), "No space left" in done.stderr) == (2, 1, True)


@pytest.mark.parametrize("mount", ["size=1m", "ro"])
def test_a_full_or_read_only_disk_gives_a_message(models, photo, in_namespace, tmp_path, mount):
    models.mkdir(parents=True)
    done = in_namespace(f"""
        mount -t tmpfs -o {mount} none {models}; narrator check "{photo}"; echo $?; ls {models} | grep -v lock
        umount {models}; mount -t tmpfs -o ro none "$NARRATOR_HOME"
        narrator camera list; echo $?; narrator check "{photo}" --mode plain > /dev/null; echo $?
    """)
    assert done.stdout.split() == ["2", "2", "0"]
    assert done.stderr.count("Cannot write") == 2 and "Traceback" not in done.stderr


def test_input_past_a_limit_is_refused_within_a_cap_on_memory_and_time(tmp_path):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 12_000, 12_000, 8, 2, 0, 0, 0))
    (tmp_path / "vast.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT"))
    (tmp_path / "deep").write_text("[" * 1_000_000)
    (tmp_path / "verdict").write_text('{"status": "healthy"}')
    with (tmp_path / "long").open("w") as file:
        file.truncate(4_000_000_000)

    def capped():
        resource.setrlimit(resource.RLIMIT_DATA, (400_000_000,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))

    for cause, *arguments in (
        ("120 megapixels", "check", tmp_path / "vast.png"),
        ("nested", "narrate", tmp_path / "deep"),
        ("16 MB", "narrate", tmp_path / "long"),
        ("2,000", "narrate", tmp_path / "verdict", "--ask", "a" * 100_000),
    ):
        done = subprocess.run(
            [*NARRATOR, *arguments],
            preexec_fn=capped,
            capture_output=True,
            text=True,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        assert (done.returncode, cause in done.stderr) == (1, True), done.stderr


@pytest.mark.parametrize("command", [["--help"], ["verify", "-"], ["narrate", "-", "--mode", "plain"]])
def test_commands_without_a_model_import_no_runtime(command):
    line = '{"verdict": {"status": "learning"}, "text": "I am still learning."}'
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *NARRATOR[1:], *command], input=line, capture_output=True, text=True
    )
    imported = {row.rpartition("|")[2].strip().partition(".")[0] for row in done.stderr.splitlines()}
    assert done.returncode == 0 and "typer" in imported
    assert not imported & {"numpy", "onnxruntime", "llama_cpp", "llguidance", "tokenizers", "textual", "fastapi", "PIL"}


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_with_models_cached_it_tries_no_outside_connection_or_name_look_up(narrator, photo, in_namespace, tmp_path):
    narrator.narrate(narrator.examine(photo).verdict, "What should I do?")
    assert backbone_file().is_relative_to(cache_folder())
    write_time_lapse(tmp_path / "frames", datetime(2026, 3, 1), range(3), lambda _: {})
    Image.open(photo).resize((2800, 2100)).save(tmp_path / "large.webp", method=0)  # Another library reads it.
    (tmp_path / "use.sh").write_text(f"""
        narrator check {tmp_path}/large.webp --no-narration --json
        narrator check "{photo}" --json | narrator narrate - --ask "What should I do?" --json
        narrator replay {tmp_path}/frames --camera t --crop tomato --json
        narrator doctor
        python {tmp_path}/client.py | narrator serve --until-stdin-ends
    """)
    (tmp_path / "client.py").write_text("""if True:
        import httpx, sys
        http = httpx.Client(transport=httpx.HTTPTransport(retries=9), trust_env=False, timeout=99)
        print(http.post("http://127.0.0.1:8420/api/generate", json={"prompt": "How is it?"}).text, file=sys.stderr)
    """)
    trace = f"strace -f -qq --seccomp-bpf -e trace=connect,sendto,sendmsg,sendmmsg,openat -o {tmp_path}"
    done = in_namespace(f"""
        {trace}/calls sh {tmp_path}/use.sh
        {trace}/control python -c "import socket; socket.getaddrinfo('plants.invalid', 80)" 2> /dev/null
    """)

    def outside(name):
        calls = (tmp_path / name).read_text().splitlines()
        addressed = [call for call in calls if "sa_family=AF_INET" in call and 'inet_addr("127.0.0.1")' not in call]
        return addressed + [call for call in calls if re.search(r"htons\(53\)|/etc/resolv\.conf|/etc/hosts", call)]

    assert done.stdout.count('"mode": "guided"') == 4 and '"done": true' in done.stderr, done.stderr
    assert "libvips" in (tmp_path / "calls").read_text()
    assert outside("calls") == []
    assert outside("control"), "the trace would not have shown a look-up"
