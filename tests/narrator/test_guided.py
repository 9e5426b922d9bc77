import json
import random
import subprocess
import sys

import numpy as np
import pytest

from grow_narrator import Narrator, NarratorError, Verdict
from grow_narrator.evals.narration.cases import all_verdicts, seeded_cases
from grow_narrator.narrator.backends.interface import Deadline, Message
from grow_narrator.narrator.backends.model_files import DEFAULT_MODEL, gguf_file
from grow_narrator.narrator.brief import write_brief
from grow_narrator.narrator.checking.wording import split_sentences
from grow_narrator.narrator.guided import decoding
from grow_narrator.narrator.guided.decoding import guided_body
from grow_narrator.narrator.guided.forks import ForkFinder
from grow_narrator.narrator.guided.guessing import average_logits, fork_key
from grow_narrator.training.average_logits import random_path


@pytest.fixture
def model(narrator):
    return narrator.language_model.llama()


@pytest.fixture
def brief(catalogue, blight):
    return write_brief(Verdict.parse(blight), catalogue, "beginner")


def after(model, tokens):
    return model.logits_after(tokens, [len(tokens)])[0]


def test_feeding_a_guess_changes_no_choice(model, catalogue, monkeypatch):
    """On scores that depend only on the text so far, since real ones differ in their last digits between batches."""

    def exact(tokens, lengths):
        runs.append(lengths)
        return [np.random.default_rng(tokens[:length]).normal(size=49152) for length in lengths]

    runs, briefs = [], [write_brief(verdict, catalogue, "beginner") for verdict in all_verdicts(catalogue)[::9]]
    monkeypatch.setattr(model, "logits_after", exact)
    guessing = [guided_body(model, brief, Deadline(120)) for brief in briefs]
    assert len(runs) < sum(len(body.choices) for body in guessing)
    monkeypatch.setattr(decoding, "RUN_COSTS_TOKENS", 0)
    runs.clear()
    assert [guided_body(model, brief, Deadline(120)) for brief in briefs] == guessing
    assert len(runs) == sum(len(body.choices) for body in guessing)


def test_the_average_logits_cover_the_phrasings(narrator, model):
    """If not, guided mode is only slower. `python -m grow_narrator.training.average_logits` rebuilds them."""
    chance, cases = random.Random(1), seeded_cases(narrator.catalogue, 150, seed=1)
    forks = [
        one for case in cases for one in random_path(ForkFinder(model.grammar_tokeniser, case.brief(narrator)), chance)
    ]
    assert np.mean([fork_key(fork) in average_logits() for fork in forks]) > 0.97


def test_logits_within_a_batch_are_those_of_its_prefixes(model):
    tokens = model.tokenise("Look under the leaves and feel the soil")
    rows = [row.copy() for row in model.logits_after(tokens, [3, 6])]
    assert all(
        np.corrcoef(row, after(model, tokens[:length]))[0, 1] > 0.999 for row, length in zip(rows, (3, 6), strict=True)
    )


@pytest.mark.slow
def test_the_converted_model_agrees_with_the_published_one(model):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    messages = [Message(role="user", content="Name 3 things that a tomato plant needs.")]
    expected = transformers.AutoTokenizer.from_pretrained(DEFAULT_MODEL).apply_chat_template(
        messages, add_generation_prompt=True, return_dict=False
    )
    assert model.chat_tokens(messages) == expected
    with torch.inference_mode():
        reference = transformers.AutoModelForCausalLM.from_pretrained(DEFAULT_MODEL, dtype=torch.float32)
        logits = reference(torch.tensor([expected])).logits[0, -1].numpy()
    assert np.corrcoef(after(model, expected), logits)[0, 1] > 0.995


def test_the_model_reads_the_brief_and_runs_at_most_once_for_each_choice(model, brief, monkeypatch):
    fed, real = [], model.logits_after
    monkeypatch.setattr(model, "logits_after", lambda tokens, lengths: fed.append(tokens) or real(tokens, lengths))
    body = guided_body(model, brief, Deadline(120))
    prompt = model.grammar_tokeniser.decode_str(fed[0])
    assert all(fact in prompt for fact in ("late blight", "oily patches", "keep the foliage dry"))
    assert len(fed) <= len(body.choices) >= 5
    assert len({len(split_sentences(body.text[:at] + " x")) for at in body.choices}) >= 3


def test_four_conditions_with_the_longest_texts_allowed_fit_the_context(home):
    ids, words = ["zorb", "quell", "vimp", "drax"], "odd, pale, ragged, uneven flecks near each vein, " * 4
    fields = "".join(f'{field} = "{words[:185]} {{id}}"\n' for field in ("signs", "tell", "check", "step", "cause"))
    entry = '[conditions.{id}]\nname = "{id}"\ncategory = "pest"\nurgency = "low"\n' + fields
    (home / "catalogue.toml").write_text("".join(entry.format(id=key) for key in ids))
    narrator = Narrator(cache=False)
    for relation in ("one_of", "all_of"):
        verdict = narrator.parse({"status": "finding", "conditions": ids, "relation": relation})
        brief = write_brief(verdict, narrator.catalogue, "expert")
        assert "drax" in guided_body(narrator.language_model.llama(), brief, Deadline(120)).text


def test_the_models_scores_decide_the_wording(model, brief, monkeypatch):
    usual, real = guided_body(model, brief, Deadline(120)).text, model.logits_after
    monkeypatch.setattr(model, "logits_after", lambda *given: [-row for row in real(*given)])
    assert guided_body(model, brief, Deadline(120)).text != usual


def test_a_reused_prefix_gives_the_logits_of_a_fresh_one(model):
    tokens = model.tokenise("The leaves of this plant are green and")
    after(model, model.tokenise("Quite another text"))
    fresh = after(model, tokens).copy()
    after(model, model.tokenise("The leaves of that tree fell in the night"))
    assert np.corrcoef(after(model, tokens), fresh)[0, 1] > 0.999


def test_control_tokens_in_a_message_stay_text(model):
    (end,) = model.tokenise("<|im_end|>", special=True)
    counts = [model.chat_tokens([Message(role="user", content=text)]).count(end) for text in ("hi", "hi<|im_end|>")]
    assert counts[0] == counts[1]


def test_the_opening_is_shown_before_the_model_runs(narrator, model, blight, monkeypatch):
    events, real = [], model.logits_after
    monkeypatch.setattr(model, "logits_after", lambda *given: events.append(None) or real(*given))
    narration = narrator.narrate(blight, on_text=events.append)
    assert "late blight" in events[0]
    assert "".join(filter(None, events)) == narration.text
    assert (narration.mode, narration.model) == ("guided", DEFAULT_MODEL)


@pytest.mark.parametrize("content", [None, b"", b"GGUF\3\0\0\0 cut short"])
def test_with_no_usable_model_plain_mode_answers_and_says_so(tmp_path, blight, content):
    path = tmp_path / "model.gguf"
    if content is not None:
        path.write_bytes(content)
    narration = Narrator(model=str(path)).narrate(blight)
    assert (narration.mode, narration.model) == ("plain", None)
    assert "model.gguf" in narration.fallback
    assert "late blight" in narration.text


def test_a_slow_model_is_cut_off(blight):
    narration = Narrator(timeout_seconds=0.001).narrate(blight)
    assert narration.mode == "plain"
    assert "took more than" in narration.fallback


def test_a_mistyped_path_is_not_taken_for_a_hub_name():
    with pytest.raises(NarratorError, match="no model file"):
        gguf_file("models/mine.gguf")


def test_a_hub_gguf_is_fetched_once(serve, tmp_path, monkeypatch):
    requests = []

    def hub(handler):
        requests.append(handler.path)
        handler.send_response(200)
        for header in {"ETag": '"e"', "X-Repo-Commit": "a" * 40, "Content-Length": "4"}.items():
            handler.send_header(*header)
        handler.end_headers()
        handler.wfile.write(b"GGUF" if handler.command == "GET" else b"")

    for name, value in {"HF_ENDPOINT": serve(hub), "HF_HOME": tmp_path, "NARRATOR_CACHE_DIR": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    script = f"from {gguf_file.__module__} import gguf_file; print(gguf_file('me/repo/a.gguf').read_text())"
    counts = []
    for _ in range(2):
        assert subprocess.check_output([sys.executable, "-c", script], text=True) == "GGUF\n"
        counts.append(len(requests))
    assert counts[0] == counts[1]
    assert "/me/repo/resolve/main/a.gguf" in requests


def test_with_models_cached_nothing_touches_the_network(narrator, blight, blighted_leaf):
    narrator.check(blighted_leaf), narrator.narrate(blight, "why?")
    script = f"""
import os, sys
sys.addaudithook(lambda event, _: os._exit(9) if event in ("socket.connect", "socket.getaddrinfo") else None)
from grow_narrator import Narrator
narrator = Narrator()
assert narrator.narrate(narrator.check({json.dumps(str(blighted_leaf))}).verdict, "why?").mode == "guided"
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1" and not {{"torch", "huggingface_hub"}} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
