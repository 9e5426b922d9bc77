import json
import shutil
import subprocess
import sys

import pytest


def test_check_does_every_file_and_names_the_bad_ones(cli, tmp_path, blighted_leaf):
    folder = tmp_path / "my [bold] photos"
    folder.mkdir()
    shutil.copy(blighted_leaf, folder / "c.JPG")
    (folder / "a.jpg").write_bytes(blighted_leaf.read_bytes()[:3000])
    (folder / "b.png").touch()
    (folder / "._c.JPG").touch()
    done = cli("check", folder, tmp_path / "missing.jpg", "x" * 300, "--json")
    assert done.returncode == 1
    assert ["error" in line for line in done.lines] == [True, True, False, True, True]
    assert done.lines[2]["verdict"]["conditions"] == ["late_blight"]
    assert done.lines[2]["narration"].keys() == {"text", "mode", "model", "seconds", "cached"}
    assert done.lines[2]["narration"]["mode"] == "guided"

    prose = cli("check", folder, "--heat-maps", tmp_path / "maps")
    assert all(words in prose.stdout for words in ("[bold]", "Finding · tomato · late blight", "oily patches"))
    assert [line.split(" is ")[0][-5:] for line in prose.stderr.splitlines()[:2]] == ["a.jpg", "b.png"]
    assert (tmp_path / "maps/c-heat-1.png").exists()


def test_check_together_without_narration(cli, blighted_leaf):
    (line,) = cli("check", blighted_leaf, blighted_leaf, "--together", "--no-narration", "--json").lines
    assert (line["verdict"]["status"], line["narration"]) == ("finding", None)


@pytest.mark.parametrize(
    "text",
    [
        '{"status": "healthy"}\n{"status": "no_plant"}',
        '\ufeff\r\n{"Status": "Healthy"}\r\n\r\n{"verdict": {"status": "no plant"}}\r\n',
        '[{"status": "healthy"}, {"status": "no_plant"}]',
        '[\n {\n  "status": "healthy"\n },\n{"status": "no_plant"}\n]\n',
        '{\n  "status": "healthy"\n}\n{\n  "status": "no_plant",\n  "cautions": null\n}\n',
        '{"status": "healthy"}\r{"status": "no_plant."}\r',
    ],
)
def test_narrate_reads_files_as_people_save_them(cli, tmp_path, text):
    (tmp_path / "v.json").write_text(text)
    done = cli("narrate", tmp_path / "v.json", "--mode", "plain", "--json")
    assert (done.returncode, [line["verdict"]["status"] for line in done.lines]) == (0, ["healthy", "no_plant"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        ('{"status": "healthy"}\n'.encode("utf-16"), "not UTF-8"),
        (b'{\n"status": "healthy",\n}', "line 3, column 1, near"),
        (b'{"status": "healthy", "confidence": "0.8"}', "with no quotes"),
        (b'{"status": "finding", "conditions": "thrips"}', "give a list"),
        (b'{"status": "healthy", "time": "02/03/2026"}', "such as 2026-03-02T10:30"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"status": "finding", "status": "healthy"}', "given twice"),
        (b'{"verdict": {"status": "healthy"}, "question": "thrips?"}', 'goes in "ask"'),
        (b'{"verdict": {"status": "healthy"}, "ask": 3}', "ask: this must be text"),
    ],
    ids=range(10),
)
def test_narrate_names_what_is_wrong_with_a_file(cli, tmp_path, content, message):
    (tmp_path / "v.json").write_bytes(content)
    done = cli("narrate", tmp_path / "v.json", "--mode", "plain", "--json")
    assert (done.returncode, len(done.lines)) == (1, 1)
    assert message in done.lines[0]["error"]


def test_narrate_goes_on_after_a_bad_line_and_answers_questions(cli, blight):
    asks = [json.dumps({"verdict": blight, "ask": ask}) for ask in ("can I eat it?", "why?")]
    done = cli("narrate", "-", "--json", stdin="\n".join(["{broken", *asks]))
    assert [(line["source"], line.get("intent")) for line in done.lines] == [
        ("stdin:1", None),
        ("stdin:2", "safety"),
        ("stdin:3", "safety"),
    ]


def test_with_no_model_and_no_network_plain_mode_answers_and_says_so(cli, tmp_path, blight):
    empty = {"HF_HOME": str(tmp_path), "NARRATOR_CACHE_DIR": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = cli("narrate", "-", "--json", stdin=[blight, blight], **empty)
    assert (done.returncode, [line["narration"]["mode"] for line in done.lines]) == (0, ["plain", "plain"])
    assert done.stderr.count("Plain mode answered") == 1
    assert not list(tmp_path.rglob("*.gguf"))


def test_verify_exits_1_if_any_text_fails(cli, blight):
    good, bad = ({"verdict": blight, "text": f"It may be late blight{more}."} for more in ("", " or thrips"))
    assert cli("verify", "-", stdin=[good]).returncode == 0
    done = cli("verify", "-", stdin=[bad, {"verdict": blight}, good])
    assert done.returncode == 1
    assert [(line["ok"], line["foreign"]) for line in done.lines] == [(False, ["thrips"]), (False, []), (True, [])]


def test_demo(cli):
    output = cli("demo").stdout
    assert all(words in output for words in ("late blight", "neither shows nor rules out", "The checker rejects it"))


def test_guide(cli):
    page = cli("guide", "bud", "rot", "--crop", "cannabis").stdout
    assert all(words in page for words in ("botrytis", "densest buds", "not a reading"))
    assert "deficiency" in cli("guide", "tomato").stdout.split("cannot show")[1]
    assert "clubroot" in cli("guide").stdout
    assert "no entry" in cli("guide", "mealybugs").stderr


def test_a_bad_flag_is_one_line(cli):
    done = cli("demo", "--tone", "chatty")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_a_terminal_that_is_not_utf_8_still_gets_its_answer(cli, blight):
    done = cli("narrate", "-", "--mode", "plain", stdin=[blight], PYTHONIOENCODING="ascii")
    assert (done.returncode, "Finding ? tomato" in done.stdout) == (0, True)


def test_a_photo_can_come_down_a_pipe(blighted_leaf):
    command = [sys.executable, "-m", "grow_narrator", "check", "/dev/stdin", "--no-narration"]
    assert b"late blight" in subprocess.check_output(command, input=blighted_leaf.read_bytes())


def test_walk_asks_its_questions(cli):
    done = cli("walk", "--crop", "cannabis", "--mode", "plain", "--json", stdin="drooping\n99\n1\n3\nnot sure\n")
    assert done.lines[0]["verdict"]["conditions"] == ["underwatering"]
    assert done.lines[0]["verdict"]["basis"] == "answers"
    assert "--answer pattern=" in cli("walk", stdin="").stderr
