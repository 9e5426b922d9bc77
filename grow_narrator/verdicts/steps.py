"""How a verdict came about: each step of the chain that ran, and what it decided."""

from pydantic import BaseModel

from grow_narrator.verdicts.verdict import Change, Verdict

_SIGNALS: dict[Change, str] = {
    "droop": "Droop",
    "yellowing": "Canopy colour",
    "lost_canopy": "Lost canopy",
    "marks": "Marks on leaves",
    "unfamiliar": "Novelty",
    "like_marked": "Like a marked problem",
}
_OUTCOMES = {"unsupported_crop": "none is trusted", "worth_your_eyes": "not sure enough to say", "healthy": "healthy"}


class ChainStep(BaseModel, frozen=True):
    name: str
    outcome: str


def steps_of(verdict: Verdict, *, from_health_gate: bool) -> list[ChainStep]:
    """`from_health_gate` is true for a camera that is judged here, and false for a photo or a posted verdict."""
    if verdict.basis == "answers":
        outcomes = {"Walk-through": "the key was matched with your answers"}
    elif verdict.status == "unreadable":
        outcomes = {"Quality": f"stopped: {(verdict.reason or 'unreadable').replace('_', ' ')}"}
    else:
        backbone = f"ran on {verdict.runtime}" if verdict.runtime else "ran earlier or elsewhere"
        outcomes = {"Quality": "readable", "Backbone": backbone}
        outcomes |= _health_gate_outcomes(verdict) if from_health_gate else _photo_outcomes(verdict)
    return [ChainStep(name=name, outcome=outcome) for name, outcome in outcomes.items()]


def _health_gate_outcomes(verdict: Verdict) -> dict[str, str]:
    if verdict.status == "learning":
        return {"Health gate": "no baseline yet: confirm once the plants look well"}
    outcomes = {}
    for kind, name in _SIGNALS.items():
        # A verdict holds each level as level / (1 + level), and this turns it back.
        score = verdict.gates.get(kind, 0)
        level = score / max(1 - score, 0.01)
        if kind != "like_marked" or kind in verdict.gates:
            outcomes[name] = (
                f"{'FLAGGED' if kind in verdict.changes else 'usual'}, at {level:.1f} times the alert level"
            )
    return outcomes


def _photo_outcomes(verdict: Verdict) -> dict[str, str]:
    def score(gate: str) -> str:
        return f" ({verdict.gates[gate]:.0%})" if gate in verdict.gates else ""

    if verdict.status == "no_plant":
        return {"Plant gate": f"stopped: no plant{score('plant')}"}
    outcomes = {"Plant gate": f"a plant{score('plant')}"}
    if verdict.status == "seedling":
        return outcomes | {"Seedling gate": f"stopped: a seedling{score('seedling')}"}
    named = ", ".join(verdict.conditions).replace("_", " ")
    confidence = f" ({verdict.confidence:.0%})" if verdict.confidence else ""
    return outcomes | {
        "Seedling gate": "grown",
        "Crop": (verdict.crop or "not one that is known") + (score("crop") or " (as you said)"),
        "Specialist": _OUTCOMES.get(verdict.status, named) + confidence,
    }
