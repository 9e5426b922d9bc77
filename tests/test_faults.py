"""Full disks and hostile sizes, and what the product imports and does with the network."""

import os
import re
import resource
import shutil
import struct
import subprocess
import sys
import zlib
from datetime import datetime
from pathlib import Path

import pytest
from PIL import Image

from grow_narrator.evals.scenes import write_time_lapse
from grow_narrator.host.folders import cache_folder
from grow_narrator.vision.backbone import backbone_file

NARRATOR = [sys.executable, "-m", "grow_narrator"]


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
