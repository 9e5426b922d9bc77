"""Which runtime runs an image model, against a stand-in for the NPU's."""

import json

import pytest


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
