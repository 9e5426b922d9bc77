"""Routing a question to an intent: a sentence embedding and its words, under a linear head."""

import re
import zlib
from itertools import pairwise
from pathlib import Path
from typing import cast

import numpy as np
from tokenizers import Tokenizer

from grow_narrator.host.downloads import hub_file_copy, loaded_or_remade
from grow_narrator.host.errors import DamagedModelError
from grow_narrator.host.onnx_session import OnnxSession
from grow_narrator.host.user_text import read_toml
from grow_narrator.host.vectors import Floats, softmax, unit
from grow_narrator.narrator.checking.claims import with_placeholders
from grow_narrator.narrator.checking.mentions import MentionFinder
from grow_narrator.narrator.checking.vocabulary import Pattern
from grow_narrator.narrator.questions import Intent

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
HEAD_FILE = Path(__file__).with_name("router_head.npz")
SURE_FROM = 0.25
"""The probability that the likeliest intent needs. Below it, the intent is "unsure"."""
WINDOW_TOKENS = 256
WORD_BUCKETS = 4096
WORD_WEIGHT, CUE_WEIGHT, OPENING_WEIGHT = 0.7, 0.3, 0.4


class QuestionEncoder:
    def __init__(self, finder: MentionFinder, again: bool = False) -> None:
        self._finder = finder
        self._cues = [Pattern([cue]) for cue in read_toml(Path(__file__).with_name("intent_cues.toml"))["cues"]]
        self._session = OnnxSession(hub_file_copy(REPOSITORY, "onnx/model_quantized.onnx", again), threads=1)
        path = hub_file_copy(REPOSITORY, "tokenizer.json", again)
        try:
            self._tokeniser = Tokenizer.from_file(str(path))
        except Exception as error:  # The library raises bare Exceptions.
            raise DamagedModelError(f"{path} is damaged", "Delete it.") from error
        self._tokeniser.no_padding()
        self._tokeniser.enable_truncation(WINDOW_TOKENS)
        self._tokeniser.encode_special_tokens = True

    def features(self, text: str) -> Floats:
        """The router's input: an embedding for the topic, and words and cues for the form, such as "how much"."""
        tokens = self._embed_tokens(text)
        whole = tokens.mean(axis=0)
        marked = " ".join(map(with_placeholders, self._finder.read(text)))
        cues = np.array([cue.first_in(marked) is not None for cue in self._cues], np.float32)
        opening = unit(tokens[1:3].mean(axis=0) - whole)
        return np.concatenate(
            [unit(whole), OPENING_WEIGHT * opening, WORD_WEIGHT * _hashed_words(text), CUE_WEIGHT * cues]
        )

    def _embed_tokens(self, text: str) -> Floats:
        first = self._tokeniser.encode(text)
        rows = []
        for window in (first, *first.overflowing):  # A long question is read whole.
            ids = np.array([window.ids], np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            rows.append(self._session.run(inputs)[0])
        return np.concatenate(rows)


def _hashed_words(text: str) -> Floats:
    words = re.findall(r"\w+", text.lower().replace("'", ""))
    counts = np.zeros(WORD_BUCKETS, np.float32)
    for term in (*(word[:5] for word in words), *map(" ".join, pairwise(["^", *words]))):
        counts[zlib.crc32(term.encode()) % WORD_BUCKETS] = 1
    return unit(counts)


class Router:
    def __init__(self, finder: MentionFinder) -> None:
        self._encoder = loaded_or_remade(lambda again: QuestionEncoder(finder, again))
        with np.load(HEAD_FILE) as head:
            self._intents, self._bias = head["intents"], head["bias"]
            self._weights = head["weights"].astype(np.float32)

    def __call__(self, text: str) -> Intent:
        logits = self._weights @ self._encoder.features(text) + self._bias
        return cast(Intent, str(self._intents[logits.argmax()])) if softmax(logits).max() >= SURE_FROM else "unsure"
