"""Side-by-side timings. The two sides alternate, so that both meet the same machine."""

import io
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from grow_narrator.evals.naive import naive_prompt
from grow_narrator.evals.narration.cases import all_verdicts
from grow_narrator.narrator.grounding.wording import split_sentences
from grow_narrator.narrator.language.backends import Deadline
from grow_narrator.narrator.language.brief import write_brief
from grow_narrator.narrator.language.guided import guided_body
from grow_narrator.narrator.language.llama_model import load_llama
from grow_narrator.narrator.language.model_files import gguf_file
from grow_narrator.narrator.service.narrator import Narrator
from grow_narrator.verdicts.chain import backbone
from grow_narrator.verdicts.chain.decode import decode
from grow_narrator.verdicts.host.downloads import hub_file
from grow_narrator.verdicts.host.errors import ModelError
from grow_narrator.verdicts.verdict import Verdict

TWELVE_MEGAPIXELS = (4000, 3000)


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _side_by_side(ours: list[float], theirs: list[float]) -> dict[str, float]:
    return {
        "ours_ms": round(1000 * median(ours), 1),
        "theirs_ms": round(1000 * median(theirs), 1),
        "ratio": round(median(theirs) / median(ours), 2),
    }


def bench_narration(narrator: Narrator, rounds: int) -> dict[str, Any]:
    """Guided narration against stock chat completion. Each verdict is new to both sides."""
    findings = [verdict for verdict in all_verdicts(narrator.catalogue) if verdict.status == "finding"]
    verdicts = [
        findings[index] for index in np.linspace(0, len(findings) - 1, min(rounds + 1, len(findings))).astype(int)
    ]
    stock = load_llama(gguf_file(narrator.settings.model), narrator.settings.threads)

    def time_ours(verdict: Verdict) -> tuple[float, float, str]:
        times = [time.perf_counter()]
        narration = narrator.narrate(verdict, on_text=lambda _: times.append(time.perf_counter()))
        if narration.fallback:
            raise ModelError(f"Guided mode did not run: {narration.fallback}", "Nothing was timed.")
        return times[1] - times[0], time.perf_counter() - times[0], narration.text

    def time_stock(verdict: Verdict, length: int) -> tuple[float, float]:
        messages: Any = naive_prompt(verdict, narrator.catalogue)
        started = time.perf_counter()
        # Barring the end token holds the reply to the same length as ours.
        chunks: Any = stock.create_chat_completion(
            messages, max_tokens=length, stream=True, logit_bias={stock.token_eos(): -1e9}
        )
        times = [time.perf_counter() for chunk in chunks if chunk["choices"][0]["delta"].get("content")]
        return times[0] - started, times[-1] - started

    rows, texts = [], []
    for verdict in verdicts:
        first, whole, text = time_ours(verdict)
        length = len(stock.tokenize(text.encode(), add_bos=False))
        rows.append((first, whole, *time_stock(verdict, length), length))
        texts.append(text)
    our_first, our_whole, their_first, their_whole, lengths = map(
        list, zip(*rows[1:], strict=True)
    )  # The first warms up.

    briefs = [write_brief(verdict, narrator.catalogue, narrator.settings.tone) for verdict in verdicts[1:]]
    bodies = [guided_body(narrator.authors.llama(), brief, Deadline(600)) for brief in briefs]
    spread = [len({len(split_sentences(body.text[:at] + " x")) for at in body.choices}) for body in bodies]
    checks = [_seconds(partial(narrator.checker.check, *pair)) for pair in zip(verdicts, texts, strict=True)]
    return {
        "narration": _side_by_side(our_whole, their_whole),
        "first_words": _side_by_side(our_first, their_first),
        "model_part": {
            "median_tokens": median(lengths),
            "fewest_choices": min(len(body.choices) for body in bodies),
            "median_choices": median(len(body.choices) for body in bodies),
            "fewest_sentences_with_a_choice": min(spread),
        },
        "checker": {"ours_ms": round(1000 * median(checks), 2)},
    }


def _camera_sized_jpeg(photo: Path | None) -> bytes:
    """The photo, or a leaf-coloured pattern, at 12 megapixels with a sensor's grain."""
    chance = np.random.default_rng(0)
    source = (
        decode(photo, TWELVE_MEGAPIXELS[1])
        if photo
        else Image.fromarray(chance.integers(0, (120, 220, 90), (90, 120, 3), np.uint8))
    )
    pixels = np.asarray(ImageOps.fit(source, TWELVE_MEGAPIXELS)).astype(np.int16)
    grain = chance.integers(-5, 6, (*pixels.shape[:2], 1), np.int16)
    file = io.BytesIO()
    Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8)).save(file, "JPEG", quality=90)
    return file.getvalue()


def bench_photo(narrator: Narrator, rounds: int, photo: Path | None) -> dict[str, Any]:
    """Our whole chain against only the decoding and backbone of the usual stack."""
    jpeg = _camera_sized_jpeg(photo)
    about = {"megabytes": round(len(jpeg) / 1e6, 1), "status": narrator.examine(jpeg).verdict.status}
    if not (find_spec("torch") and find_spec("transformers")):
        ours = median(_seconds(lambda: narrator.examine(jpeg)) for _ in range(rounds))
        return {"photo": {"ours_ms": round(1000 * ours, 1), "theirs": 'not measured: pip install ".[bench]"'} | about}

    import torch
    import transformers

    torch.set_num_threads(narrator.settings.threads)
    stack: Any = transformers
    stack.logging.disable_progress_bar()
    for name in ("config.json", "preprocessor_config.json", "model.safetensors"):
        folder = hub_file(backbone.REPOSITORY, name).parent
    processor, model = (
        stack.BitImageProcessorPil.from_pretrained(folder),
        stack.AutoModel.from_pretrained(folder),
    )

    def usual_stack() -> None:
        with torch.inference_mode():
            model(**processor(Image.open(io.BytesIO(jpeg)), return_tensors="pt"))

    usual_stack()
    pairs = [(_seconds(lambda: narrator.examine(jpeg)), _seconds(usual_stack)) for _ in range(rounds)]
    return {"photo": _side_by_side([ours for ours, _ in pairs], [theirs for _, theirs in pairs]) | about}
