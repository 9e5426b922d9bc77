import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from grow_narrator import Narrator, NarratorError
from grow_narrator.host.files import saving, write_text
from grow_narrator.host.photo_files import photos_under


def test_saving_keeps_a_link_a_link_and_a_private_file_private(tmp_path):
    (real := tmp_path / "real").touch(mode=0o600)
    (link := tmp_path / "link").symlink_to(real)
    write_text(link, "new")
    assert (link.is_symlink(), real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (True, "new", 0o600)


def test_saving_writes_into_a_pipe_instead_of_replacing_it(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as reader:
        received = reader.submit(pipe.read_text)
        write_text(pipe, "new")
    assert (received.result(), pipe.is_fifo()) == ("new", True)


def test_an_interrupted_save_leaves_the_old_file(tmp_path):
    (target := tmp_path / "out" / "kept").parent.mkdir()
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), saving(target) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in target.parent.iterdir()] == ["old"]


def test_linked_folders_are_read_once_and_a_network_drives_thumbnails_never(tmp_path, caplog):
    for name in ("in/a/1.JPG", "in/a b/2.png", "in/@eaDir/1.JPG/thumb.jpg", "in/#recycle/3.jpg", "out/4.jpg"):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch()
    for link, target in {"in/linked": "out", "in/a/loop": "in", "in/0 latest": "in/a", "in/o": "in/o"}.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    os.mkfifo(tmp_path / "in/pipe.jpg")
    found = [str(path.relative_to(tmp_path)) for path in photos_under(tmp_path / "in")]
    assert found == ["in/a/1.JPG", "in/a b/2.png", "in/linked/4.jpg"]
    assert not caplog.text


def test_settings_and_a_catalogue_as_people_save_them(home):
    lines = ['\ufeffTone = "Brief"', "", 'lean = "fewer misses"', 'allowed_hosts = ["a.example", "b.example"]']
    (home / "settings.toml").write_text("\r\n".join(lines))
    (home / "catalogue.toml").write_text('\ufeff[conditions.thrips]\r\nurgency = "HIGH"\r\ncategory = "Water mould"')
    narrator = Narrator()
    settings, thrips = narrator.settings, narrator.catalogue.conditions["thrips"]
    assert (settings.tone, settings.lean, settings.allowed_hosts) == ("brief", "fewer_misses", "a.example,b.example")
    assert (thrips.urgency, thrips.category) == ("high", "water_mould")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tone = “brief”", "straight quotes"),
        ('tone = "brief"\nTone = "expert"', "given twice"),
        ("tone = " + "[" * 100_000, "nested too deeply"),
        ("#" * 16_000_001, "16 MB"),
    ],
    ids=range(4),
)
def test_bad_settings_name_their_cause(home, text, cause):
    (home / "settings.toml").write_text(text)
    with pytest.raises(NarratorError, match=cause):
        Narrator()
