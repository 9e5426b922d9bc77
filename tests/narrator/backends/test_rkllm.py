"""Against a stand-in for the RKLLM library, which is compiled from tests/data/board/rkllm.c."""

import ctypes
from pathlib import Path

import pytest

from grow_narrator import Narrator
from grow_narrator.narrator.backends.interface import Deadline
from grow_narrator.narrator.backends.rkllm import abi
from tests.fixtures.board import DARK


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
    backend = Narrator(**rkllm(version)).language_model.backend()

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
    narrator.language_model.backend().close()


@pytest.mark.parametrize(
    ("version", "cause"), [(None, "no version"), ("1.2.1b1", "1.2.1b1"), ("1.2.0", "1.2.0"), ("1.4.0", "1.4.0")]
)
def test_an_unknown_version_is_never_loaded(rkllm, tmp_path, version, cause):
    assert cause in Narrator(**rkllm(version)).narrate(DARK).fallback
    assert not (tmp_path / "npu.log").exists()
