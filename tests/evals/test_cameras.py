from datetime import datetime

import pytest

from grow_narrator.evals.cameras.report import as_json
from grow_narrator.evals.cameras.results import Result, Step, Track
from grow_narrator.evals.cameras.scenarios import SCENARIOS
from grow_narrator.evals.scenes import write_time_lapse
from grow_narrator.vision.camera.trends import YELLOWING_FROM, Sample


@pytest.mark.slow
def test_the_suite_tells_declines_from_harmless_edits_on_a_drawn_plant(cli, tmp_path):
    write_time_lapse(tmp_path / "grow", datetime(2026, 3, 1), range(0, 96, 6), lambda _: {})
    (report,) = cli("eval", "--time-lapse", tmp_path / "grow", "--json").lines
    assert report["passed"] and report["caught"] == report["declines"] == 10
    assert report["false_alerts"] == 0 < report["harmless_days"]


@pytest.mark.parametrize(("span", "cause"), [("@2026-03-01..2026-03-02", "over 2 days"), ("@March", "no span of days")])
def test_a_time_lapse_that_cannot_be_used_is_refused_with_its_cause(cli, tmp_path, span, cause):
    write_time_lapse(tmp_path / "grow", datetime(2026, 3, 1), range(0, 96, 24), lambda _: {})
    assert cause in cli("eval", "--time-lapse", f"{tmp_path / 'grow'}{span}").stderr


def run_of(camera, scenario, yellowing):
    samples = [Sample(hour=hour, droop=0, growth=0, yellowing=yellowing * YELLOWING_FROM) for hour in range(0, 72, 2)]
    steps = [Step(sample.hour, [Track("frame", sample, is_new=not sample.hour)]) for sample in samples]
    return Result(camera, next(one for one in SCENARIOS if one.name == scenario), 72, [], 0, steps)


def test_a_camera_has_no_say_in_the_thresholds_that_judge_it():
    noise = {"quiet": 0.1, "quieter": 0, "noisy": 1.15}
    results = [run_of(camera, "growth", amount) for camera, amount in noise.items()]
    results += [run_of(camera, "yellowing", 0.95) for camera in noise]
    left_out = as_json(results)["left_out"]
    chosen = {camera: factors["yellowing"] for camera, factors in left_out["factors"].items()}
    assert chosen == {"quiet": 1.3, "quieter": 1.3, "noisy": 0.77}
    scores = {camera: (one["caught"], one["false_alerts"]) for camera, one in left_out["cameras"].items()}
    assert scores == {"quiet": (0, 0), "quieter": (0, 0), "noisy": (1, 1)} and not left_out["passed"]
