"""What the manual shows must work."""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from datetime import datetime
from pathlib import Path

import pytest
import typer.main

from grow_narrator.app.settings import Settings
from grow_narrator.cli.app import build_app
from grow_narrator.evals.scenes import scene_jpeg, write_time_lapse

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, *languages):
    return re.findall(rf"```(?:{'|'.join(languages)})\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    text = "".join(blocks(page, "sh", "console")).replace("\\\n", " ")
    return [shlex.split(line, comments=True) for line in re.findall(r"(?m)^(?:\$ )?(?:narrator|\./run) (.*)", text)]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """With the files that the examples name."""
    (work := tmp_path / "work").mkdir()
    write_time_lapse(work / "frames", datetime(2026, 3, 1), range(0, 40, 8), lambda _: {})
    for name in ("leaf.jpg", "top.jpg", "underside.jpg"):
        (work / name).write_bytes(scene_jpeg())
    monkeypatch.chdir(work)


def test_a_first_tent_runs_as_written(folder, cli):
    steps = commands(ROOT / "docs" / "first-tent.md")
    assert len(steps) > 10
    for step in steps:
        done = cli(*step, stdin="not sure\n" * 6)
        assert done.returncode == 0, (step, done.stderr)
    assert "No change" in done.stdout and Path("view.jpg").exists() and Path("history.csv").exists()


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_examples_run(folder, page):
    examples = blocks(ROOT / page, "python")
    assert examples
    subprocess.run([sys.executable, "-c", "\n".join(examples)], check=True, capture_output=True)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_curl_examples_run(folder, start_server):
    url, examples = (
        start_server("--mode", "plain").url,
        re.findall(r"(?m)^curl .*", (ROOT / "docs/server.md").read_text()),
    )
    assert examples
    for example in examples:
        command = [*shlex.split(example.replace("http://127.0.0.1:8420", url)), "--fail", "--noproxy", "*"]
        assert b'"text"' in subprocess.run(command, check=True, capture_output=True).stdout


@pytest.mark.parametrize("words", [words for page in PAGES for words in commands(page)], ids=" ".join)
def test_every_command_shown_is_understood(words):
    command = typer.main.get_command(build_app())
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    command.make_context("narrator", list(words))


def test_settings_are_all_documented_and_the_examples_are_valid():
    assert set(re.findall(r"`(\w+)`", (ROOT / "docs/settings.md").read_text())) >= set(Settings.model_fields)
    for example in (*blocks(ROOT / "docs/alerts.md", "toml"), *blocks(ROOT / "docs/board.md", "toml")):
        Settings(**tomllib.loads(example))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        titles = re.findall(r"(?m)^#+ (.*)", target.read_text()) if heading else []
        assert not heading or heading in [re.sub(r"[^\w-]", "", title.lower().replace(" ", "-")) for title in titles]


@pytest.mark.parametrize("page", [page for page in PAGES if page.name != "CHANGELOG.md"], ids=lambda page: page.name)
def test_the_modules_and_source_files_that_are_named_exist(page):
    text, source = page.read_text(), ROOT / "grow_narrator"
    for module in re.findall(r"python -m\s+(grow_narrator[\w.]*)", text):
        assert "__main__" in (ROOT / f"{module.replace('.', '/')}.py").read_text(), module
    folders = "|".join(folder.name for folder in source.iterdir() if folder.is_dir())
    for path in re.findall(rf"(?<=[` ])(?:grow_narrator|tests|{folders})/[\w/.]*(?=[` ])", text):
        assert (ROOT / path).exists() or (source / path).exists(), path
