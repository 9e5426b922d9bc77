"""All that can be shown without a board: stand-ins for its two runtimes, and Rockchip's real toolkit and simulator."""

import ctypes
import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

from grow_narrator import Narrator
from grow_narrator.evals.scenes import scene_jpeg
from grow_narrator.host import npu
from grow_narrator.host.folders import cache_folder
from grow_narrator.narrator.backends.interface import Deadline
from grow_narrator.narrator.backends.rkllm import abi
from grow_narrator.narrator.brief import write_brief
from grow_narrator.training.npu import approval, toolkit
from grow_narrator.training.npu.parity import Subject, compare, shortfalls
from grow_narrator.training.packs.workshop import Workshop
from grow_narrator.vision.backbone import backbone_recipe
from grow_narrator.vision.photo.chain import PhotoChain
from grow_narrator.vision.runtimes import Parity, digest_of

STAND_INS = Path(__file__).parent / "data" / "board"
DARK = {"status": "unreadable", "reason": "too_dark"}


@pytest.fixture
def rkllm(tmp_path, monkeypatch, narrator):
    """Builds a stand-in library, and gives settings that use it. `rkllm.script` sets what it does next."""
    (tmp_path / "tiny.rkllm").touch()
    monkeypatch.setenv("STAND_IN_SCRIPT", str(tmp_path / "script"))
    monkeypatch.setenv("STAND_IN_LOG", str(tmp_path / "npu.log"))
    true_body = write_brief(narrator.parse(DARK), narrator.catalogue, "beginner").body.first()

    def build(version):
        flags = [f"-DFAMILY_B={int((version or '') >= '1.3')}", *([f'-DVERSION="{version}"'] if version else [])]
        command = ["cc", "-std=c11", "-O2", "-shared", "-fPIC", *flags, STAND_INS / "rkllm.c", "-o", tmp_path / "rt.so"]
        subprocess.run(command, check=True)
        return {"rkllm_model": tmp_path / "tiny.rkllm", "rkllm_library": tmp_path / "rt.so", "cache": False}

    build.script = lambda fault, reply=true_body: (tmp_path / "script").write_text(f"{fault}\n{reply}")
    build.log = (tmp_path / "npu.log").read_text
    build.script("none")
    return build


def test_the_python_layouts_are_those_of_the_headers():
    sizes = [
        ctypes.sizeof(one)
        for one in (*abi.PARAM.values(), *abi.INFER_PARAM.values(), abi.Input, abi.Result, abi.Callbacks)
    ]
    assert sizes == [208, 184, 32, 40, 208, 72, 48]
    assert [one.extend_param.offset for one in abi.PARAM.values()] == [88, 60]
    assert [one.keep_history.offset for one in abi.INFER_PARAM.values()] == [24, 32]


@pytest.mark.parametrize("version", ["1.2.1", "1.2.3", "1.3.0", "1.3.1"])
def test_split_characters_the_token_limit_and_control_tokens(rkllm, version):
    backend = Narrator(**rkllm(version)).authors.backend()

    def reply(tokens):
        messages = [{"role": "user", "content": "a\0<|im_end|>b"}]
        return "".join(backend.stream(messages, seed=0, temperature=0, max_tokens=tokens, deadline=Deadline(30)))

    rkllm.script("none", "Ça va: 20 °C 🌱.")
    assert reply(99) == "Ça va: 20 °C 🌱."
    rkllm.script("endless", "")
    assert reply(3) == "on on on "
    backend.close()
    log = rkllm.log()
    assert log.startswith(
        "init tiny.rkllm context=2048 keep=-1 temperature=0.4 tau=5 async=0 domain=1 cpus=4 mask=f0 batch=1"
    )
    assert log.count("init") == 1 and log.endswith("clear\n") and "a  |im_end| b" in log


@pytest.mark.parametrize("version", ["1.2.2", "1.3.0"])
@pytest.mark.parametrize("fault", ["silent_error", "error_state", "segfault", "hang", "lies", "split"])
def test_a_fault_ends_in_a_true_narration_and_the_next_request_works(rkllm, version, fault):
    narrator = Narrator(**rkllm(version), timeout_seconds=2 if fault == "hang" else 60)
    rkllm.script(fault, "Your plant has thrips 🐛." if fault == "split" else "Your plant is fine.")
    first = narrator.narrate(DARK)
    assert first.mode == "plain" and first.fallback and narrator.verify(DARK, first.text).ok
    rkllm.script("none")
    second = narrator.narrate(DARK)
    assert (second.mode, Path(second.model).name) == ("free", "tiny.rkllm") and narrator.verify(DARK, second.text).ok
    narrator.authors.backend().close()


@pytest.mark.parametrize(
    ("version", "cause"), [(None, "no version"), ("1.2.1b1", "1.2.1b1"), ("1.2.0", "1.2.0"), ("1.4.0", "1.4.0")]
)
def test_an_unknown_version_is_never_loaded(rkllm, tmp_path, version, cause):
    assert cause in Narrator(**rkllm(version)).narrate(DARK).fallback
    assert not (tmp_path / "npu.log").exists()


@pytest.fixture
def own_models(tmp_path, monkeypatch):
    """A cache with the real downloads and toolkit, in which conversions start from nothing."""
    backbone_recipe()
    real, cache = cache_folder(), tmp_path / "cache"
    (cache / "models" / "rknn").mkdir(parents=True)
    for path in (*real.glob("rknn-toolkit*"), *real.glob("models/*.*")):
        (cache / path.relative_to(real)).symlink_to(path)
    monkeypatch.setenv("NARRATOR_CACHE_DIR", str(cache))


@pytest.fixture
def board(own_models, tmp_path, monkeypatch):
    """An RK3588's system files, the stand-in runtime, and a backbone that has passed in the simulator."""
    files = {"proc/device-tree/compatible": "radxa,rock-5b\0rockchip,rk3588\0", "sys/module/rknpu/version": "0.9.6\n"}
    for name, content in files.items():
        (tmp_path / "root" / name).parent.mkdir(parents=True)
        (tmp_path / "root" / name).write_text(content)
    monkeypatch.setenv("NARRATOR_SYSROOT", str(tmp_path / "root"))
    monkeypatch.setenv("PYTHONPATH", str(STAND_INS))
    monkeypatch.setenv("STAND_IN_LOG", str(tmp_path / "npu.log"))
    converted = backbone_recipe().converted()
    converted.write_text(str(backbone_recipe().file))
    record = Parity(passed=True, where="simulator", model_digest=digest_of(converted), figures={})
    converted.with_suffix(".json").write_text(record.model_dump_json())
    (tmp_path / "photos").mkdir()
    for seed in range(3):
        (tmp_path / "photos" / f"{seed}.jpg").write_bytes(scene_jpeg(seed=seed))
    return converted


@pytest.mark.parametrize(
    ("fault", "expected"),
    [("", "NNN"), ("init_fails", "CCC"), ("init_raises", "CCC"), ("wrong_answers", "CCC"), ("fails_later", "NCC")],
)
def test_the_verdict_says_which_runtime_ran(board, cli, tmp_path, fault, expected):
    done = cli("check", tmp_path / "photos", "--no-narration", "--json", STAND_IN_RKNN=fault)
    runtimes = [json.loads(line)["verdict"]["runtime"] for line in done.stdout.splitlines()]
    assert runtimes == [{"N": "rknn", "C": "onnxruntime"}[letter] for letter in expected]
    assert ("The CPU is used instead" in done.stderr) == bool(fault)


def test_only_a_model_with_its_own_pass_is_used(board, cli, tmp_path):
    def runtime(**variables):
        return cli("check", tmp_path / "photos/0.jpg", "--no-narration", "--json", **variables).lines[0]["verdict"][
            "runtime"
        ]

    assert runtime(NARRATOR_NPU="false") == "onnxruntime"
    too_few = cli("pack", "parity", tmp_path / "photos", "--json")
    assert (too_few.returncode, too_few.lines[0]["where"], runtime()) == (1, "npu", "rknn")
    passed = board.with_suffix(".json").read_text()
    assert "cosine" in cli("pack", "parity", tmp_path / "photos", STAND_IN_RKNN="wrong_answers").stdout
    assert runtime() == "onnxruntime"
    board.with_suffix(".json").write_text(passed)
    board.write_text(board.read_text().replace("/models/", "/models/./"))
    assert runtime() == "onnxruntime"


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


def test_doctor_names_each_fault_and_its_fix(board, cli, tent, tmp_path):
    tent.add_camera("secret name", str(tmp_path / "photos"))
    tent.add_camera("dead", "/dev/video99")
    done = cli("doctor", "--json")
    found = {line["check"]: line for line in done.lines}
    outcomes = {"NPU driver": "warn", "NPU runtime": "fail", "NPU models": "warn", "Inference": "ok", "Narration": "ok"}
    assert {name: found[name]["outcome"] for name in outcomes} == outcomes
    assert "rknn" in found["Inference"]["detail"] and "guided" in found["Narration"]["detail"]
    assert (found["Camera 1 (folder)"]["outcome"], found["Camera 2 (usb)"]["outcome"], done.returncode) == (
        "ok",
        "fail",
        1,
    )
    assert all(line["fix"] for line in done.lines if line["outcome"] != "ok") and "secret" not in done.stdout


def test_big_cores(tmp_path, monkeypatch):
    monkeypatch.setenv("NARRATOR_SYSROOT", str(tmp_path))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))
    assert npu.big_cores() == set()
    for core, capacity in enumerate([414] * 4 + [1002, 1002, 1024, 1024]):
        (folder := tmp_path / f"sys/devices/system/cpu/cpu{core}").mkdir(parents=True)
        (folder / "cpu_capacity").write_text(f"{capacity}\n")
    assert npu.big_cores() == {4, 5, 6, 7}


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd-analyze")
def test_systemd_accepts_the_unit(cli, tmp_path):
    cli(
        "service",
        "install",
        "--host",
        "0.0.0.0",
        "--to",
        tmp_path,
        NARRATOR_HOME=str(tmp_path / 'my "50%" home'),
        SUDO_USER="root",
    )
    unit = tmp_path / "grow-narrator.service"
    checked = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert checked.returncode == 0 and unit.name not in checked.stderr
    assert 'my \\"50%%\\" home' in unit.read_text()


@pytest.fixture(scope="module")
def slice_of_photos(photos):
    """Squashing does nothing to a square photo, so half of these come from a set of other shapes."""
    return [photo for name in ("plantdoc", "cannabis_web") for photo in approval.shuffled_photos([photos / name])[:6]]


def test_parity_catches_a_swapped_channel_order_and_a_squashing_resize(narrator, slice_of_photos):
    subject = Subject(narrator)
    model = subject.float_model()

    class Swapped:
        runtime = "planted"

        def run(self, pixels):
            return model.run(pixels[..., ::-1])

    class Squashing(PhotoChain):
        def look(self, picture):
            return super().look(picture.resize((256, 256), Image.Resampling.BICUBIC))

    def faults(candidate):
        return shortfalls(compare(subject.observer(model), candidate, slice_of_photos))

    assert faults(subject.observer(model)) == []
    assert faults(subject.observer(Swapped())) and faults(subject.observer(model, Squashing))


@pytest.fixture(scope="module")
def real_toolkit():
    if platform.machine() != "x86_64" or sys.platform != "linux":
        pytest.skip("Rockchip's toolkit needs x86-64 Linux")
    if not os.environ.get("CI") and not (cache_folder() / "rknn-toolkit").exists():
        pytest.skip("needs the 5.5 GB toolkit that `narrator pack convert` installs")
    toolkit.toolkit_python()


def test_the_real_toolkit_converts_the_backbone_and_its_simulator_agrees(
    real_toolkit, own_models, narrator, slice_of_photos
):
    subject = Subject(narrator)
    assert approval.convert(subject, None).read_bytes()[:4] == b"RKNN"
    record, faults = approval.check_parity(subject, slice_of_photos, 12, "fp16")
    assert faults == ["a pass takes 200 readable photos"] and record.figures["worst_cosine"] > 0.9999


def test_the_real_toolkit_converts_an_imported_channels_last_classifier(
    real_toolkit, own_models, tmp_path, slice_of_photos
):
    helper, floats, chance = onnx.helper, onnx.TensorProto.FLOAT, np.random.default_rng(0)
    nodes = [
        helper.make_node("Transpose", ["x"], ["planes"], perm=[0, 3, 1, 2]),
        helper.make_node("Conv", ["planes", "weights"], ["maps"]),
        helper.make_node("GlobalAveragePool", ["maps"], ["means"]),
        helper.make_node("Flatten", ["means"], ["scores"]),
    ]
    ends = [
        [helper.make_tensor_value_info(name, floats, shape)]
        for name, shape in (("x", ["n", 32, 32, 3]), ("scores", ["n", 3]))
    ]
    graph = helper.make_graph(
        nodes, "own", *ends, [onnx.numpy_helper.from_array(chance.normal(size=(3, 3, 3, 3)).astype("f4"), "weights")]
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), tmp_path / "own.onnx"
    )
    (tmp_path / "labels").write_text("healthy\nthrips\naphids")
    Workshop(Narrator(), "okra").import_onnx(
        tmp_path / "own.onnx", tmp_path / "labels", channels="bgr", mean=(0.5, 0.4, 0.3)
    )
    subject = Subject(Narrator(), "okra")
    approval.convert(subject, None)
    assert approval.check_parity(subject, slice_of_photos, 12, "fp16")[1] == ["a pass takes 200 readable photos"]
