import json
import os
import subprocess
import sys

from grow_narrator.host import npu
from tests.fixtures.board import DARK


def test_npu_calls_never_overlap_across_processes(board, rkllm, tmp_path):
    settings = {f"NARRATOR_{name.upper()}": str(value) for name, value in rkllm("1.3.0").items()}
    (tmp_path / "verdicts").write_text(f"{json.dumps(DARK)}\n" * 150)
    jobs = [["check", *[tmp_path / "photos"] * 8, "--no-narration"]] * 2 + [["narrate", tmp_path / "verdicts"]]
    running = [
        subprocess.Popen(
            [sys.executable, "-m", "grow_narrator", *job], env=os.environ | settings, stdout=subprocess.DEVNULL
        )
        for job in jobs
    ]
    assert [process.wait() for process in running] == [0, 0, 0]
    turns = "".join(line[0] for line in rkllm.log().splitlines() if line.startswith(("inference", "run ")))
    assert (turns.count("i"), turns.count("r")) == (50, 150) and "ri" in turns
    assert "OVERLAP" not in rkllm.log()


def test_big_cores(tmp_path, monkeypatch):
    monkeypatch.setenv("NARRATOR_SYSROOT", str(tmp_path))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))
    assert npu.big_cores() == set()
    for core, capacity in enumerate([414] * 4 + [1002, 1002, 1024, 1024]):
        (folder := tmp_path / f"sys/devices/system/cpu/cpu{core}").mkdir(parents=True)
        (folder / "cpu_capacity").write_text(f"{capacity}\n")
    assert npu.big_cores() == {4, 5, 6, 7}
