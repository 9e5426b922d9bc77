"""Checking a machine from the board up, with the fix for each failure. The report holds no secret."""

import io
import platform
import re
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Literal

from grow_narrator.app.narrator import Narrator
from grow_narrator.host import npu
from grow_narrator.host.errors import ModelError, NarratorError
from grow_narrator.host.folders import cache_folder, user_path
from grow_narrator.tent.alerts.channels import Channel, open_channels
from grow_narrator.tent.cameras import Camera
from grow_narrator.tent.watching.lock import WatchLock

Outcome = Literal["ok", "warn", "fail"]
Result = tuple[Outcome, str] | tuple[Outcome, str, str]
"""A check's outcome, its detail and, optionally, the fix."""

DRIVER_FROM = (0, 9, 8)
LOW_DISK_BYTES = 500_000_000
_PACKAGES = ("grow-narrator", "onnxruntime", "llama-cpp-python", "numpy", "rknn-toolkit-lite2")
_BLIGHT = {"status": "finding", "crop": "tomato", "conditions": ["early_blight"], "confidence": 0.8}


@dataclass(frozen=True)
class Finding:
    check: str
    outcome: Outcome
    detail: str
    fix: str | None = None


def examine_machine() -> Iterator[Finding]:
    yield _run("Board", _board)
    yield _run("Versions", _versions)
    try:
        narrator = Narrator(cache=False)
    except NarratorError as error:
        yield _finding("Settings", "fail", error.cause, error.next_step)
        return
    wants_npu = npu.is_rk3588() and narrator.settings.npu
    checks: dict[str, Callable[[], Result]] = {"Disk": partial(_disk, narrator)}
    if wants_npu:
        checks |= {"NPU driver": _driver, "NPU runtime": _rknn_runtime, "NPU models": _converted}
    if narrator.settings.rkllm_model:
        checks["RKLLM"] = partial(_rkllm, narrator)
    checks |= {"History": partial(_history, narrator), "Inference": partial(_inference, narrator, wants_npu)}
    checks |= {"Questions": partial(_questions, narrator), "Narration": partial(_narration, narrator)}
    findings = {name: _run(name, check) for name, check in checks.items()}
    yield from findings.values()
    if findings["History"].outcome != "ok":
        return
    yield _run("Watching", partial(_watching, narrator))
    with open_channels(narrator.settings.receivers) as channels:
        for name, channel in channels.items():
            yield _run(f"Alerts by {name}", partial(_channel, narrator, name, channel))
    for crop, folder in narrator.pack_folders.items():
        if (folder / "classifier.onnx").exists():
            yield _run(f"Imported pack {crop}", partial(_imported_pack, folder))
    for camera in narrator.tent.history.cameras.all():
        if camera.settings.is_live:
            yield _run(f"Camera {camera.id} ({camera.settings.kind})", partial(_camera, narrator, camera))


def _run(name: str, check: Callable[[], Result]) -> Finding:
    try:
        return _finding(name, *check())
    except NarratorError as error:
        return _finding(name, "fail", error.cause, error.next_step)


def _finding(name: str, outcome: Outcome, *texts: str) -> Finding:
    return Finding(name, outcome, *(text.replace(f"{Path.home()}/", "~/") for text in texts))


def _board() -> Result:
    memory = re.search(r"MemTotal:\s*(\d+)", npu.system_file("/proc/meminfo") or "")
    size = f", {int(memory[1]) / 2**20:.0f} GB" if memory else ""
    kind = "an RK3588" if npu.is_rk3588() else "no RK3588, so the CPU does everything"
    return "ok", f"{npu.board_name()}{size}, {platform.system()} {platform.release()}: {kind}"


def _installed(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None


def _versions() -> Result:
    found = [f"{package} {number}" for package in _PACKAGES if (number := _installed(package))]
    return "ok", ", ".join([f"Python {platform.python_version()}", *found])


def _disk(narrator: Narrator) -> Result:
    folders = (
        next(one for one in (path, *path.absolute().parents) if one.exists())
        for path in (narrator.home, cache_folder())
    )
    free = min(shutil.disk_usage(folder).free for folder in folders)
    if free < LOW_DISK_BYTES:
        return "warn", f"{free / 1e6:.0f} MB free", "Free some space, or lower frame_budget_mb."
    return "ok", f"{free / 1e9:.1f} GB free"


def _driver() -> Result:
    fix = "Install your board maker's image with Rockchip's own kernel. Mainline kernels lack this driver."
    if not (found := npu.driver_version()):
        return "fail", "no rknpu driver was found", fix
    if tuple(map(int, re.findall(r"\d+", found)[:3])) < DRIVER_FROM:
        return "warn", f"rknpu {found} is older than 0.9.8", fix
    return "ok", f"rknpu {found}"


def _rknn_runtime() -> Result:
    if not _installed("rknn-toolkit-lite2"):
        return "fail", "rknn-toolkit-lite2 is not installed", "With Python 3.11 or 3.12, run: scripts/install npu"
    if not (library := npu.system_file("/usr/lib/librknnrt.so")):
        return "fail", "/usr/lib/librknnrt.so is missing", "Copy it there from Rockchip's rknn-toolkit2 repository."
    banner = re.search(r"librknnrt version: ([\w.]+)", library)
    return "ok", f"librknnrt {banner[1] if banner else 'of unknown version'}"


def _converted() -> Result:
    from grow_narrator.vision.backbone import backbone_recipe

    recipe = backbone_recipe()
    if not recipe.converted().exists():
        return (
            "warn",
            "the backbone is not converted",
            "On an x86-64 machine, run `narrator pack convert`, and copy it here.",
        )
    parity = recipe.parity()
    if not parity or parity.where != "npu":
        state = "has passed only in the simulator" if parity and parity.passed else "has no parity pass"
        return "warn", f"the backbone {state}", "Run `narrator pack parity PHOTOS` here, on 200 photos or more."
    if not parity.passed:
        return "fail", "the backbone failed parity on this NPU", "Update librknnrt.so and the driver, and run it again."
    return "ok", f"the backbone passed on {parity.figures['photos']:.0f} photos"


def _rkllm(narrator: Narrator) -> Result:
    from grow_narrator.narrator.backends.rkllm.abi import version_of

    return "ok", f"version {version_of(user_path(narrator.settings.rkllm_library))}"


def _history(narrator: Narrator) -> Result:
    history = narrator.tent.history
    if report := history.database.damage():
        return "fail", f"it is damaged: {report[:100]}", "Run `narrator restore`, or move history.sqlite aside."
    with history.transaction():
        return "ok", f"{history.readings.next_id() - 1:,} readings, {len(history.cameras.all())} cameras"


def _inference(narrator: Narrator, wants_npu: bool) -> Result:
    from PIL import Image

    from grow_narrator.vision.backbone import backbone_recipe

    recipe, photo = backbone_recipe(), io.BytesIO()
    Image.fromarray(recipe.probe()).save(photo, "PNG")
    narrator.examine(photo.getvalue())
    started = time.perf_counter()
    runtime = narrator.examine(photo.getvalue()).verdict.runtime
    detail = f"{1000 * (time.perf_counter() - started):.0f} ms on {runtime}"
    if wants_npu and runtime != "rknn" and (parity := recipe.parity()) and parity.passed:
        return (
            "fail",
            f"{detail}: the NPU was tried, and failed",
            "Match librknnrt.so to rknn-toolkit-lite2, and update the driver.",
        )
    return "ok", detail


def _questions(narrator: Narrator) -> Result:
    if (intent := narrator.understand.load_router()("What should I do about it?")) != "action":
        raise ModelError(f"A plain question was taken for {intent!r}", f"Delete the MiniLM files in {cache_folder()}.")
    narrator.screener.load()
    if narrator.screener(["A wasp stung me and my lips are swelling."]) != "emergency":
        raise ModelError("An emergency was not recognised", "Install grow-narrator again.")
    return "ok", "a question and an emergency were understood"


def _narration(narrator: Narrator) -> Result:
    narrator.language_model.load()
    narration = narrator.narrate(_BLIGHT)
    if narration.fallback:
        return "warn", "plain wording stood in for the model", narration.fallback
    return "ok", f"{narration.seconds:.1f} s in {narration.mode} mode" + (
        f", by {Path(narration.model).name}" if narration.model else ""
    )


def _watching(narrator: Narrator) -> Result:
    lock = WatchLock(narrator.home)
    if lock.is_alive():
        troubles = lock.troubles_with_watching(narrator.settings.receivers)
        return ("fail", " ".join(troubles)) if troubles else ("ok", "a running process watches the cameras")
    if any(camera.settings.is_live for camera in narrator.tent.history.cameras.all()):
        return (
            "warn",
            "no process is watching the cameras",
            "Run `narrator serve`. If one is running, it is stuck, so end it.",
        )
    return "ok", "there is no camera to watch"


def _channel(narrator: Narrator, name: str, channel: Channel) -> Result:
    channel.check_address()
    channel.check_connection()
    lock, waiting = WatchLock(narrator.home), narrator.tent.history.alerts.due(name, time.time())
    trouble = next((one.message for one in lock.last_report().troubles if one.about == name), None)
    if trouble and (waiting or lock.is_alive()):
        return "fail", trouble, "Put that right, or give the alerts up with `narrator alerts discard`."
    if waiting:
        return "warn", f"alerts not yet sent: {len(waiting)}", "They go once `narrator serve` or `watch` runs."
    return "ok", "it can be reached, and no alert is waiting. `narrator alerts test` shows whether it accepts one"


def _imported_pack(folder: Path) -> Result:
    from grow_narrator.vision.pack_cards import Card, Preprocessing
    from grow_narrator.vision.photo.export_facts import read_export
    from grow_narrator.vision.photo.specialists import ONNX_FILE

    used, export = Card.read(folder).preprocessing or Preprocessing(), read_export(folder / ONNX_FILE)
    if any(getattr(used, name) != export.preprocessing[name] for name in {"mean", "std"} & export.preprocessing.keys()):
        return (
            "fail",
            f"it is an export from {export.maker}, and its pictures are not scaled as such a model expects",
            "Unless you chose --mean and --std yourself, run `narrator pack import` again.",
        )
    return "ok", "its file states nothing against its preprocessing"


def _camera(narrator: Narrator, camera: Camera) -> Result:
    picture = narrator.tent.pictures.preview(camera.settings)
    return "ok", "gave a frame of {} by {}".format(*picture.info.get("original_size", picture.size))
