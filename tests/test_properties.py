"""Seeded properties of the verdict, brief, grammar and checker, and a bounded fuzz of each parser that is ours."""

import io
import json
import random
from contextlib import suppress
from typing import get_args

import jsonschema
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from grow_narrator import NarratorError, Verdict
from grow_narrator.app.settings import load_settings
from grow_narrator.cli import json_input
from grow_narrator.guide.catalogue import built_in_catalogue
from grow_narrator.narrator.brief import Tone, write_brief
from grow_narrator.narrator.checking.wording import split_sentences
from grow_narrator.narrator.grammar import Grammar, as_literal
from grow_narrator.narrator.questions import Course, Intent, Question, Trend
from grow_narrator.server.dialects import common
from grow_narrator.tent.cameras import CameraSettings
from grow_narrator.tent.sources import frame_times, snapshots
from grow_narrator.training.packs.datasets import read_manifest
from grow_narrator.verdicts.envelopes import open_envelope
from grow_narrator.verdicts.region import Region
from grow_narrator.verdicts.verdict import Caution, Change, Reason, Status

CATALOGUE = built_in_catalogue()
SCHEMA = jsonschema.Draft202012Validator(Verdict.json_schema())
seeded = settings(
    max_examples=400, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


def one_of(choices):
    return st.sampled_from(get_args(choices))


@st.composite
def verdicts(draw):
    status = draw(one_of(Status) | st.just("finding"))
    fields = {
        "status": status,
        "crop": draw(st.none() | st.sampled_from(list(CATALOGUE.crops))),
        "confidence": draw(st.none() | st.floats(0, 1)),
        "cautions": draw(st.lists(one_of(Caution), unique=True)),
        "camera": draw(st.sampled_from([None, "Tent 1", "Thrips", "{{ x }}"])),
        "age_hours": draw(st.none() | st.integers(1, 50_000)),
    }
    if status == "finding":
        fields["conditions"] = draw(
            st.lists(st.sampled_from(list(CATALOGUE.conditions)), min_size=1, max_size=4, unique=True)
        )
        fields["relation"] = draw(st.sampled_from(["one_of", "all_of"]))
        fields["basis"] = draw(st.sampled_from([None, "answers"]))
    if status == "unreadable":
        fields |= {"reason": draw(st.none() | one_of(Reason)), "camera_fault": draw(st.booleans())}
    if status == "worth_your_eyes":
        left, top = draw(st.floats(0, 0.7)), draw(st.floats(0, 0.7))
        fields["region"] = {"left": left, "top": top, "right": left + 0.25, "bottom": top + 0.25}
        fields["changes"] = draw(st.lists(one_of(Change), unique=True))
    return Verdict.parse(fields)


@seeded
@given(verdicts())
def test_a_verdict_survives_json_and_fits_its_schema(verdict):
    stored = json.loads(json.dumps(verdict.to_json()))
    SCHEMA.validate(stored)
    assert Verdict.parse(stored) == verdict


@seeded
@given(
    verdicts(),
    one_of(Tone),
    st.none() | one_of(Intent),
    st.none() | st.builds(Trend, one_of(Course), verdicts()),
    st.integers(),
)
def test_any_walk_of_any_brief_passes_the_checker(checker, verdict, tone, intent, trend, seed):
    question = Question("?", "history", trend=trend) if trend else intent and Question("?", intent)
    brief = write_brief(verdict, CATALOGUE, tone, question)
    text = brief.full_text(brief.body.sample(random.Random(seed)))
    assert brief.problems(checker, text) == (), text
    assert 2 <= len(split_sentences(text)) <= 5


@seeded
@given(
    verdicts(),
    st.sampled_from(list(CATALOGUE.conditions)),
    st.sampled_from([str.upper, str.title, str.lower]),
    st.integers(0, 4),
)
def test_a_foreign_name_is_caught_wherever_it_is_put(checker, verdict, key, case, place):
    brief = write_brief(verdict, CATALOGUE, "beginner")
    sentences = split_sentences(brief.full_text(brief.body.first()))
    sentences.insert(place, f"It could be {case(CATALOGUE.conditions[key].name)}.")
    is_listed = key in verdict.conditions
    if key == "nutrient_deficiency":  # This name is true of every particular deficiency.
        is_listed = any(CATALOGUE.conditions[listed].category == "deficiency" for listed in verdict.conditions)
    rules = {problem.rule for problem in checker.check(verdict, " ".join(sentences)).problems}
    assert bool(rules & {"foreign_name", "foreign_category"}) != is_listed


@seeded
@given(st.lists(st.text('ab[]|¶"\\', min_size=1, max_size=5), min_size=1, max_size=4, unique=True))
def test_literal_text_is_never_read_as_notation(options):
    grammar = Grammar.parse(f"[{'|'.join(map(as_literal, options))}]")
    assert grammar.renderings() == len(options)
    assert {grammar.sample(random.Random(seed)) for seed in range(60)} == set(options)


_PIECES = [
    *'{}[]",:;\n\r\t\0 \\=./-_@#%\ufeffé', "\ud83c", '"status"', '"finding"', '"verdict"',
    '"id"', '"time"', "null", "1e999", "NaN", "0.5",
    "path", "label", "tone", "ntfy_url", "http://", "rtsp://", "[::",
    "2026", "03", "99", "T", "data:", "### Task:", "<chat_history>",
    "Content-Length: ", "--", "thrips", "Mg", "~", '{"status": "healthy", ', '"camera": ', '"0001-01-01T00:00:00"',
]  # fmt: skip
noise = st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=14).map("".join)


def _bytes(text):
    return text.encode(errors="surrogatepass")


def _saved(path, text):
    path.write_bytes(_bytes(text))
    return path


PARSERS = {
    "json lines": lambda text, *_: [
        Verdict.parse(one.verdict()) for one in json_input._entries(io.BytesIO(_bytes(text)), "f")
    ],
    "envelope": lambda text, *_: open_envelope(_bytes(text), CATALOGUE),
    "manifest": lambda text, home, _: read_manifest(_saved(home / "m.csv", f"path,label\n{text}")),
    "settings": lambda text, home, _: _saved(home / "settings.toml", text) and load_settings(),
    "address setting": lambda text, *_: load_settings(ntfy_url=f"http://{text}"),
    "camera": lambda text, *_: CameraSettings.parse(name=text[:9] or "t", source=text).shown_source,
    "camera address": lambda text, *_: CameraSettings.parse(name="t", source=f"http://{text}").shown_source,
    "region": lambda text, *_: Region.from_text(text),
    "frame time": lambda text, *_: (frame_times._date_and_time_in(text), frame_times._are_counters([text])),
    "mjpeg": lambda text, *_: snapshots._first_part(bytearray(_bytes(text).replace(b"T", b"\xff\xd8\xff"))),
    "chat": lambda text, *_: (
        common._housekeeping(text),
        common._own_words(text),
        common._unpack(text),
    ),
    "checker": lambda text, _, checker: checker.check(
        Verdict(status="healthy", plant=text[:9].encode(errors="replace").decode() or None), text, text
    ),
}


@pytest.mark.parametrize("parser", PARSERS)
@seeded
@given(noise)
def test_a_parser_gives_a_result_or_a_message(home, checker, parser, text):
    with suppress(NarratorError):
        PARSERS[parser](text, home, checker)
