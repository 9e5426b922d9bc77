"""Timing the narration of findings: the whole text, its first words and a stored one, and how much the model chose."""

import random
from functools import partial
from statistics import median

from grow_narrator.app.narrator import Narrator
from grow_narrator.bench.inputs import distinct_verdicts
from grow_narrator.bench.race import Race, whole_replies
from grow_narrator.bench.timing import Bench, Figures, ms, scratch_home, seconds, side_by_side
from grow_narrator.evals.narration.cases import Case
from grow_narrator.narrator.backends.interface import Deadline
from grow_narrator.narrator.brief import write_brief
from grow_narrator.narrator.checking.wording import split_sentences
from grow_narrator.narrator.guided.decoding import guided_body


def run(bench: Bench) -> Figures:
    """The verdicts all differ, so that neither side is timed on one that it has already narrated."""
    narrator, tone = bench.narrator, bench.narrator.settings.tone
    verdicts = distinct_verdicts(narrator.catalogue, random.Random(0), bench.rounds + 1, "finding")
    rounds = Race(narrator).run([Case(verdict, tone) for verdict in verdicts])
    briefs = [write_brief(verdict, narrator.catalogue, tone) for verdict in verdicts[1:]]
    bodies = [guided_body(narrator.language_model.llama(), brief, Deadline(600)) for brief in briefs]
    spread = [len({len(split_sentences(body.text[:at] + " x")) for at in body.choices}) for body in bodies]
    checks = [
        seconds(partial(narrator.checker.check, verdict, one.text))
        for verdict, one in zip(verdicts[1:], rounds, strict=True)
    ]
    with scratch_home(bench):
        storing = Narrator(tone=tone)
        seen = [seconds(partial(storing.narrate, verdict)) for verdict in verdicts[1:] * 2][len(rounds) :]
    return {
        "narration": whole_replies(rounds),
        "first_words": side_by_side([one.our_first for one in rounds], [one.their_first for one in rounds]),
        "already_seen": side_by_side(seen, [one.theirs for one in rounds]),
        "model_part": {
            "median_tokens": median(one.tokens for one in rounds),
            "fewest_choices": min(len(body.choices) for body in bodies),
            "median_choices": median(len(body.choices) for body in bodies),
            "fewest_sentences_with_a_choice": min(spread),
        },
        "checker": {"ours_ms": ms(checks)},
    }
