"""Turning a classifier's scores into a verdict: one condition, else "one of these", else "worth your eyes"."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from grow_narrator.guide.catalogue import Catalogue
from grow_narrator.host.errors import InputError, did_you_mean
from grow_narrator.host.names import as_id

HEALTHY = "healthy"
MAX_CONDITIONS = 4

Lean = Literal["fewer_misses", "balanced", "fewer_false_alarms"]
"""Which kind of mistake the grower would rather avoid."""


def class_id(label: str, catalogue: Catalogue) -> str:
    """A folder or classifier's label, as `healthy` or a catalogue id."""
    key = as_id(label)
    if key == HEALTHY or (key := catalogue.condition_named(key) or key) in catalogue.conditions:
        return key
    raise InputError(
        f"The label {label!r} is not a condition{did_you_mean(key, [HEALTHY, *catalogue.conditions])}",
        "Rename it, or add it to your catalogue.toml.",
    )


def breadth(conditions: Iterable[str], catalogue: Catalogue) -> int:
    """How many distinct answers a list of conditions gives. Deficiencies of one family count as one."""
    entries = {key: catalogue.conditions[key] for key in conditions}
    return len({(entry.category == "deficiency" and entry.family) or key for key, entry in entries.items()})


class Ladder(BaseModel):
    """The thresholds that decide how specific a verdict may be.

    The defaults suit an uncalibrated classifier. A pack carries values fitted to its own scores.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    list_from: float = Field(0.12, ge=0, le=1, description="A class this probable stays on the list.")
    answer_from: float = Field(0.6, ge=0, le=1, description="A list less probable than this is not given.")
    name_cost: float = Field(0.06, ge=0, le=1, description="How much more each further name must bring.")
    alone_from: float = Field(0.6, ge=0, le=1, description="Below this, a lone name is joined by the next.")
    healthy_from: float = Field(0.8, ge=0, le=1)
    element_gap: float = Field(0.3, ge=0, le=1, description="The lead that one nutrient needs to stand alone.")

    def leaning(self, lean: Lean) -> "Ladder":
        """A copy with its thresholds shifted towards fewer misses or fewer false alarms."""
        doubt = 1 - self.healthy_from
        changes = {
            "fewer_misses": {"healthy_from": 1 - doubt / 2, "list_from": self.list_from * 0.7},
            "balanced": {},
            "fewer_false_alarms": {
                "healthy_from": max(1 - doubt * 2, 0.5),
                "answer_from": (1 + 2 * self.answer_from) / 3,
            },
        }
        return self.model_copy(update=changes[lean])

    def verdict_fields(self, scores: Mapping[str, float], catalogue: Catalogue) -> dict[str, Any]:
        """The fields of the most specific verdict that these probabilities support."""
        # Independent per-class scores can sum to over 1, and are scaled down. A top-k list is not scaled up.
        total = max(sum(scores.values()), 1)
        shares = {label: score / total for label, score in scores.items()}
        ranked = sorted(shares, key=lambda label: (-shares[label], label))
        unsure = {"status": "worth_your_eyes"}
        if ranked[0] == HEALTHY:
            sure = shares[HEALTHY] >= self.healthy_from
            return {"status": "healthy", "confidence": round(shares[HEALTHY], 2)} if sure else unsure

        faults = [label for label in ranked if label != HEALTHY]
        listed = [label for label in faults if shares[label] >= self.list_from][:MAX_CONDITIONS]
        if len(listed) < 2:
            listed = faults[: 1 if shares[faults[0]] >= self.alone_from else 2]
        listed = self._apply_element_rule(listed, ranked, shares, catalogue)
        confidence = sum(shares.get(label, 0) for label in listed)
        floor = self.answer_from + self.name_cost * (breadth(listed, catalogue) - 1)
        if len(listed) > MAX_CONDITIONS or confidence < floor:
            return unsure
        # A disease that is named outright needs no cue, and the cue would claim a sign that nobody saw.
        has_cue = len(listed) > 1 or catalogue.conditions[listed[0]].category == "deficiency"
        return {
            "status": "finding",
            "conditions": listed,
            "family": catalogue.shared_family(listed) if has_cue else None,
            "confidence": round(min(confidence, 1), 2),
        }

    def _apply_element_rule(
        self, listed: list[str], ranked: list[str], shares: Mapping[str, float], catalogue: Catalogue
    ) -> list[str]:
        """Widen each listed deficiency to its whole family, since the members look alike in a photo.

        A deficiency is named alone only if it has a clear lead, and the runner-up is outside its family.
        """

        def lookalikes(label: str) -> list[str]:
            entry = catalogue.conditions[label]
            members = catalogue.members(entry.family) if entry.category == "deficiency" and entry.family else [label]
            return sorted(members, key=lambda member: -shares.get(member, 0))

        family = lookalikes(ranked[0])
        if len(family) > 1:
            runner_up = next((label for label in ranked[1:] if shares[label] > 0), "")
            lead = shares[ranked[0]] - shares.get(runner_up, 0)
            if runner_up not in family and lead >= self.element_gap and shares[ranked[0]] >= self.alone_from:
                return ranked[:1]
            if sum(shares.get(label, 0) for label in family) >= self.answer_from:
                return family
        return list(dict.fromkeys(member for label in listed for member in lookalikes(label)))
