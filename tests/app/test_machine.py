import shutil
import subprocess

import pytest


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
