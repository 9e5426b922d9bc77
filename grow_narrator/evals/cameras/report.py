"""The camera suite's figures: the share of declines caught, the delay, and false alerts per camera-month."""

from collections.abc import Iterator, Sequence
from statistics import median
from typing import Any

from grow_narrator.evals.cameras.suite import Result

CAUGHT_FROM, FALSE_ALERTS_BELOW = 0.9, 1
MONTH_HOURS = 30 * 24


def as_json(results: Sequence[Result]) -> dict[str, Any]:
    names = dict.fromkeys(one.scenario.name for one in results)
    cameras = dict.fromkeys(one.camera for one in results)
    overall = _figures(results)
    return overall | {
        "passed": overall["caught"] >= CAUGHT_FROM * overall["declines"]
        and overall["false_alerts_a_month"] < FALSE_ALERTS_BELOW,
        "scenarios": {name: _figures([one for one in results if one.scenario.name == name]) for name in names},
        "cameras": {camera: _figures([one for one in results if one.camera == camera]) for camera in cameras},
        "runs": [{"camera": one.camera, "scenario": one.scenario.name, "alert_hours": one.alerts} for one in results],
    }


def as_text(report: dict[str, Any]) -> Iterator[str]:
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
    yield f"{report['false_alerts_a_month']:.2f} false alerts per camera-month."


def _figures(results: Sequence[Result]) -> dict[str, Any]:
    """A baseline that is lost over something harmless counts as a false alert, since the grower is called for it."""
    declines = [one for one in results if one.scenario.is_decline]
    harmless = [one for one in results if not one.scenario.is_decline]
    delays = [one.alerts[0] for one in declines if one.alerts]
    false_alerts, hours = (
        sum(len(one.alerts) + one.baselines_lost for one in harmless),
        sum(one.hours for one in harmless),
    )
    return {
        "declines": len(declines),
        "caught": len(delays),
        "median_hours": round(median(delays), 1) if delays else None,
        "false_alerts": false_alerts,
        "harmless_days": round(hours / 24, 1),
        "false_alerts_a_month": round(false_alerts * MONTH_HOURS / hours, 2) if hours else 0,
    }
