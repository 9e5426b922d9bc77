import pytest


@pytest.mark.slow
def test_the_benchmark_reports_both_sides(cli):
    figures = cli("bench", "--quick", "--rounds", 1, "--json").lines[0]
    assert all(figures[name]["ours_ms"] > 0 < figures[name]["theirs_ms"] for name in ("narration", "first_words"))
    assert figures["model_part"]["fewest_choices"] >= 5
    assert figures["photo_as_jpeg"]["ours_ms"] > 0
    assert figures["server_mb_with_jpeg"]["peak"] < 1000
