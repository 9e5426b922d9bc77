import pytest

from grow_narrator import Verdict
from grow_narrator.verdicts.steps import steps_of


@pytest.mark.parametrize(
    ("fields", "from_health_gate", "last"),
    [
        ({"status": "unreadable", "reason": "too_dark"}, True, "Quality: stopped: too dark"),
        ({"status": "learning"}, True, "Health gate: no baseline yet: confirm once the plants look well"),
        (
            {"status": "worth_your_eyes", "changes": ["unfamiliar"], "gates": {"unfamiliar": 0.75}},
            True,
            "Novelty: FLAGGED, at 3.0 times the alert level",
        ),
        ({"status": "no_plant", "gates": {"plant": 0.04}}, False, "Plant gate: stopped: no plant (4%)"),
        ({"status": "seedling"}, False, "Seedling gate: stopped: a seedling"),
        ({"status": "unsupported_crop"}, False, "Specialist: none is trusted"),
        (
            {"status": "finding", "conditions": ["late_blight"], "confidence": 0.8},
            False,
            "Specialist: late blight (80%)",
        ),
        ({"status": "healthy", "basis": "answers"}, False, "Walk-through: the key was matched with your answers"),
    ],
)
def test_the_steps_end_at_the_one_that_decided(fields, from_health_gate, last):
    step = steps_of(Verdict.parse(fields), from_health_gate=from_health_gate)[-1]
    assert f"{step.name}: {step.outcome}" == last
