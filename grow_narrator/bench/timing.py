"""Timing helpers.

When two things are compared, their runs alternate, so that both meet the same load on the machine.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

from grow_narrator.app.narrator import Narrator
from grow_narrator.host.downloads import model_path
from grow_narrator.host.errors import ModelError

Figures = dict[str, dict[str, Any]]
NARRATOR = (sys.executable, "-m", "grow_narrator")


@dataclass(frozen=True)
class Bench:
    """The options of a benchmark run, which each section's `run` is given."""

    narrator: Narrator
    """A narrator in guided mode, with the store of narrations turned off."""
    rounds: int
    large: bool
    photo: Path | None = None
    labelled: Path | None = None
    """Tomato photos to train and test a pack on."""
    quick: bool = False

    def sizes(self, most: int) -> tuple[int, ...]:
        """Three input sizes: 1, a tenth of the largest, and the largest, which is `most` only in a `large` run."""
        most = most if self.large else max(most // (50 if self.quick else 10), 20)
        return 1, most // 10, most

    @property
    def most_cameras(self) -> int:
        return 3 if self.quick else 16


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def ms(times: list[float]) -> float:
    return round(1000 * median(times), 2 if median(times) < 0.01 else 1)


def median_ms(work: Callable[[], object], rounds: int) -> float:
    work()
    return ms([seconds(work) for _ in range(rounds)])


def side_by_side(ours: list[float], theirs: list[float]) -> dict[str, float]:
    """The ratio is how many times as fast ours is."""
    return {"ours_ms": ms(ours), "theirs_ms": ms(theirs), "ratio": round(median(theirs) / median(ours), 2)}


def over_floor(
    ours: Callable[[], float], floor: Callable[[], float], rounds: int, warm_up: bool = True
) -> dict[str, float]:
    """Compare `ours` with `floor`, the least work that could do the job. Each returns the seconds that it took."""
    if warm_up:
        ours(), floor()
    mine, least = (list(times) for times in zip(*((ours(), floor()) for _ in range(rounds)), strict=True))
    return {"ours_ms": ms(mine), "floor_ms": ms(least), "times_the_floor": round(median(mine) / median(least), 2)}


def command_seconds(*command: str | Path) -> float:
    started = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        raise ModelError(f"A timed command failed: {done.stderr[-300:]}", "Nothing was timed.")
    return time.perf_counter() - started


def cold_and_warm_ms(home: Path, *arguments: str | Path) -> dict[str, float]:
    """Time a command twice.

    The first, cold run is as after a restart: the models must be read from the disk, and no narration is stored.
    """
    (home / "narrations.sqlite").unlink(missing_ok=True)
    for path in model_path("").glob("*.*"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return {f"command_{state}": ms([command_seconds(*NARRATOR, *arguments)]) for state in ("cold", "warm")}


def resident_mb(pid: int | str = "self") -> float:
    return round(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6, 1)


def peak_resident_mb(pid: int) -> int:
    return round(int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6)


@contextmanager
def scratch_home(bench: Bench) -> Iterator[Path]:
    """Switch to a temporary home, so that no benchmark touches the user's own history, cameras or alert channels."""
    settings, kept = bench.narrator.settings, dict(os.environ)
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in kept if name.startswith("NARRATOR_") and name != "NARRATOR_CACHE_DIR"]:
            del os.environ[name]
        os.environ.update(NARRATOR_HOME=folder, NARRATOR_MODEL=settings.model, NARRATOR_THREADS=str(settings.threads))
        try:
            yield Path(folder)
        finally:
            os.environ.clear()
            os.environ.update(kept)


def run_section(name: str, settings: dict[str, Any], **options: Any) -> Figures:
    """Each section has a process of its own, so that it meets no model or memory that another left behind."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_run, name, settings, options).result()


def _run(name: str, settings: dict[str, Any], options: dict[str, Any]) -> Figures:
    figures: Figures = import_module(f"{__package__}.{name}").run(Bench(Narrator(cache=False, **settings), **options))
    return figures
