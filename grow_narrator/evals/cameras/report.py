"""The camera suite's figures: the share of declines caught, the delay, and false alerts per camera-month."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import Any

from grow_narrator.evals.cameras.left_out import FEWEST_CAMERAS, ThresholdChoice
from grow_narrator.evals.cameras.results import Result, false_alerts_a_month, harmless_hours
from grow_narrator.vision.camera.trends import DAY

CAUGHT_FROM, FALSE_ALERTS_BELOW = 0.9, 1


def as_json(results: Sequence[Result]) -> dict[str, Any]:
    """The figures with the shipped thresholds, and under `left_out` those with each camera left out of the choice."""
    cameras, left_out = dict.fromkeys(one.camera for one in results), None
    if len(cameras) >= FEWEST_CAMERAS:
        choice = ThresholdChoice(results)
        left_out = _in_full([result for camera in cameras for result in choice.judged(camera)]) | {
            "factors": {camera: choice.factors(without=camera) for camera in cameras},
            "factors_from_all": choice.factors(),
        }
    return _in_full(results) | {"left_out": left_out}


def as_text(report: dict[str, Any]) -> Iterator[str]:
    yield from _lines(report)
    if left_out := report["left_out"]:
        yield "\nWith each camera judged by thresholds that were chosen without it:\n"
        yield from _lines(left_out)
        factors = ", ".join(f"{kind} {factor:g}" for kind, factor in left_out["factors_from_all"].items())
        yield f"All the cameras together choose these multiples of the shipped thresholds: {factors}."


def _lines(report: dict[str, Any]) -> Iterator[str]:
    for group in (report["scenarios"], report["cameras"], {"In all": report}):
        for name, figures in group.items():
            parts = []
            if figures["declines"]:
                delay = f", after a median of {figures['median_hours']:.0f} h" if figures["caught"] else ""
                parts.append(f"{figures['caught']} of {figures['declines']} caught{delay}")
            if figures["harmless_days"]:
                parts.append(f"{figures['false_alerts']} false alerts in {figures['harmless_days']:.0f} days")
            yield f"{name:<26}{'; '.join(parts)}"
        yield ""
    in_time, caught_alone = report["one_of_four_within_a_day"]
    yield f"Of {caught_alone} declines caught alone, {in_time} were caught within a day of that in one plant of four."
    yield f"{report['false_alerts_a_month']:.2f} false alerts per camera-month."


def _in_full(results: Sequence[Result]) -> dict[str, Any]:
    names = dict.fromkeys(one.scenario.name for one in results)
    cameras = dict.fromkeys(one.camera for one in results)
    overall = _figures(results)
    return overall | {
        "passed": overall["caught"] >= CAUGHT_FROM * overall["declines"]
        and overall["false_alerts_a_month"] < FALSE_ALERTS_BELOW,
        "one_of_four_within_a_day": _one_of_four(results),
        "scenarios": {name: _figures([one for one in results if one.scenario.name == name]) for name in names},
        "cameras": {camera: _figures([one for one in results if one.camera == camera]) for camera in cameras},
        "runs": [{"camera": one.camera, "scenario": one.scenario.name, "alert_hours": one.alerts} for one in results],
    }


def _one_of_four(results: Sequence[Result]) -> tuple[int, int]:
    """How many declines were caught within a day of being caught alone, and how many were caught alone."""
    first_alerts = {(one.camera, one.scenario.name): one.alerts[0] for one in results if one.alerts}
    in_time = [
        bool(one.alerts) and one.alerts[0] <= alone + DAY
        for one in results
        if (alone := first_alerts.get((one.camera, one.scenario.alone or ""))) is not None
    ]
    return sum(in_time), len(in_time)


def _figures(results: Sequence[Result]) -> dict[str, Any]:
    declines = [one for one in results if one.scenario.shows]
    delays = [one.alerts[0] for one in declines if one.alerts]
    return {
        "declines": len(declines),
        "caught": len(delays),
        "median_hours": round(median(delays), 1) if delays else None,
        "false_alerts": sum(one.false_alerts for one in results),
        "harmless_days": round(harmless_hours(results) / DAY, 1),
        "false_alerts_a_month": round(false_alerts_a_month(results), 2),
    }
