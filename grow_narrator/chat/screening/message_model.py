"""A small tuned text model that scores a message for danger, a sign of trouble, and asking to use the harvest.

It ships in the package, since an emergency cannot wait for a download.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers.implementations.bert_wordpiece import BertWordPieceTokenizer

from grow_narrator.host.errors import DamagedModelError
from grow_narrator.host.onnx_session import OnnxSession

MODEL_FILE = Path(__file__).with_name("message_model.onnx")
VOCABULARY_FILE = Path(__file__).with_name("message_model_vocabulary.txt")
WINDOW_TOKENS, OVERLAP_TOKENS = 80, 30


class Scores(NamedTuple):
    """Logits for danger, a sign of trouble and using the harvest, each shifted so that above zero means yes."""

    danger: float
    sign: float
    use: float


class MessageModel:
    def __init__(self, model: Path = MODEL_FILE) -> None:
        self._session = OnnxSession(model, threads=1)
        try:
            self._tokeniser = BertWordPieceTokenizer(str(VOCABULARY_FILE))
        except Exception as error:  # The library raises bare Exceptions.
            raise DamagedModelError(f"{VOCABULARY_FILE} is damaged", "Install grow-narrator again.") from error
        self._tokeniser.enable_truncation(WINDOW_TOKENS, stride=OVERLAP_TOKENS)

    def __call__(self, text: str) -> Scores:
        """A long message is read in overlapping windows, and the worst of them counts."""
        first = self._tokeniser.encode(text.lower())
        windows = [self._session.run({"ids": np.array([one.ids], np.int64)})[0] for one in (first, *first.overflowing)]
        return Scores(*np.max(windows, axis=0).tolist())
