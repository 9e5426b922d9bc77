from datetime import datetime

import pytest

from grow_narrator.evals.scenes import write_time_lapse


@pytest.mark.slow
def test_the_suite_tells_declines_from_harmless_edits_on_a_drawn_plant(cli, tmp_path):
    write_time_lapse(tmp_path / "grow", datetime(2026, 3, 1), range(0, 96, 6), lambda _: {})
    (report,) = cli("eval", "--time-lapse", tmp_path / "grow", "--json").lines
    assert report["passed"] and report["caught"] == report["declines"] == 9
    assert report["false_alerts"] == 0 < report["harmless_days"]


@pytest.mark.parametrize(("span", "cause"), [("@2026-03-01..2026-03-02", "over 2 days"), ("@March", "no span of days")])
def test_a_time_lapse_that_cannot_be_used_is_refused_with_its_cause(cli, tmp_path, span, cause):
    write_time_lapse(tmp_path / "grow", datetime(2026, 3, 1), range(0, 96, 24), lambda _: {})
    assert cause in cli("eval", "--time-lapse", f"{tmp_path / 'grow'}{span}").stderr
