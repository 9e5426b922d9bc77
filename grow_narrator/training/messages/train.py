"""Rebuilds the message model and the English word list: python -m grow_narrator.training.messages.train"""

import random
import shutil
import tempfile
from pathlib import Path

import numpy as np
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoModel, AutoTokenizer

from grow_narrator.chat.screening.english import WORDS_FILE, words_of
from grow_narrator.chat.screening.message_model import MODEL_FILE, VOCABULARY_FILE, MessageModel, Scores
from grow_narrator.training.messages.examples import Example, held_out_examples, training_examples, varied

BASE = "sentence-transformers/all-MiniLM-L12-v2"
EPOCHS, BATCH, LEARNING_RATE, RANK = 6, 32, 1.5e-3, 16
SMOOTHING = 0.02
FALSE_ALARM_SHARE = 0.02
"""The share of held-out harmless messages that may be taken for emergencies. It sets the threshold for danger."""


class LowRankUpdate(nn.Module):
    """Tunes a frozen layer through two thin matrices, which on so few examples generalises well and trains fast."""

    def __init__(self, frozen: nn.Linear) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Linear(frozen.in_features, RANK, bias=False)
        self.up = nn.Linear(RANK, frozen.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.frozen(inputs) + 2 * self.up(self.down(inputs))
        return outputs

    def merged(self) -> nn.Linear:
        self.frozen.weight.data += 2 * (self.up.weight @ self.down.weight).data
        return self.frozen


class Scorer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(
            BASE, attn_implementation="eager", hidden_dropout_prob=0.05, attention_probs_dropout_prob=0
        ).requires_grad_(False)
        self.head = nn.Linear(self.encoder.config.hidden_size, len(Scores._fields))
        nn.init.constant_(self.head.bias, -3)
        for name, layer in list(self.encoder.encoder.named_modules()):
            if isinstance(layer, nn.Linear):
                self.encoder.encoder.set_submodule(name, LowRankUpdate(layer))

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        """Pool the tokens' scores by log-sum-exp, since a mean would let harmless talk dilute a danger."""
        padding = torch.zeros_like(ids).float() if mask is None else -1e4 * (1 - mask.float())
        embedded = self.encoder.embeddings(input_ids=ids, token_type_ids=torch.zeros_like(ids))
        tokens = self.encoder.encoder(embedded, attention_mask=padding[:, None, None, :]).last_hidden_state.float()
        return torch.logsumexp(self.head(tokens).float() + padding[..., None], dim=1)

    def merge_updates(self) -> None:
        for name, layer in list(self.named_modules()):
            if isinstance(layer, LowRankUpdate):
                self.set_submodule(name, layer.merged())


def fit(examples: list[Example], seed: int = 0) -> Scorer:
    torch.manual_seed(seed)
    chance, scorer, tokeniser = random.Random(seed), Scorer().train(), AutoTokenizer.from_pretrained(BASE)
    tuned = [weight for weight in scorer.parameters() if weight.requires_grad]
    optimiser, steps = torch.optim.AdamW(tuned), EPOCHS * -(-len(examples) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, steps, pct_start=0.1, anneal_strategy="linear"
    )
    small_talk = [one for one in examples if not one.danger and len(one.text) < 80]
    for _ in range(EPOCHS):
        # Messages of like length share a batch, so that little of it is padding.
        epoch = [varied(one, small_talk, chance) for one in examples]
        epoch.sort(key=lambda one: len(one.text) * chance.uniform(0.8, 1.2))
        batches = [epoch[start : start + BATCH] for start in range(0, len(epoch), BATCH)]
        for batch in chance.sample(batches, len(batches)):
            inputs = tokeniser([one.text for one in batch], padding=True, return_tensors="pt")
            labels = torch.tensor([list(map(bool, one.labels)) for one in batch]).float()
            is_labelled = torch.tensor([[label is not None for label in one.labels] for one in batch])
            with torch.autocast("cpu", torch.bfloat16):
                scores = scorer(inputs["input_ids"], inputs["attention_mask"])
            targets = SMOOTHING + (1 - 2 * SMOOTHING) * labels
            losses = binary_cross_entropy_with_logits(scores.float(), targets, reduction="none")
            optimiser.zero_grad()
            torch.autograd.backward((losses * is_labelled).sum() / BATCH)
            nn.utils.clip_grad_norm_(tuned, 1)
            optimiser.step()
            schedule.step()
    scorer.merge_updates()
    return scorer.eval()


def export(scorer: Scorer, target: Path) -> None:
    """Write the model as 8-bit ONNX.

    The weights' range is reduced so that older x86 processors, whose sums would otherwise saturate, give the same
    scores.
    """
    with tempfile.TemporaryDirectory() as folder:
        whole, ids = Path(folder) / "whole.onnx", torch.ones((1, 8), dtype=torch.long)
        axes = {"ids": {1: "tokens"}}
        torch.onnx.export(scorer, (ids,), whole, input_names=["ids"], dynamic_axes=axes, opset_version=17, dynamo=False)
        quantize_dynamic(
            whole, Path(folder) / "small.onnx", per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )
        shutil.copyfile(Path(folder) / "small.onnx", target)


def held_out_scores(model_file: Path) -> tuple[list[float], list[float]]:
    """The scores for danger of the held-out emergencies, and of the harmless messages."""
    model = MessageModel(model_file)
    scored = [(one.danger, model(one.text).danger) for one in held_out_examples()]
    return [score for danger, score in scored if danger], [score for danger, score in scored if not danger]


def main() -> None:
    examples = training_examples()
    WORDS_FILE.write_text("\n".join(sorted({word for one in examples for word in words_of(one.text)})) + "\n", "utf-8")
    vocabulary = AutoTokenizer.from_pretrained(BASE).get_vocab()
    VOCABULARY_FILE.write_text("\n".join(sorted(vocabulary, key=lambda token: vocabulary[token])) + "\n", "utf-8")
    scorer = fit(examples)
    export(scorer, MODEL_FILE)
    scorer.head.bias.data[0] -= float(np.quantile(held_out_scores(MODEL_FILE)[1], 1 - FALSE_ALARM_SHARE))
    export(scorer, MODEL_FILE)
    caught, false_alarms = (np.mean(np.array(scores) > 0) for scores in held_out_scores(MODEL_FILE))
    print(f"{len(examples)} messages. Held out: {caught:.1%} of emergencies caught, {false_alarms:.1%} false alarms")


if __name__ == "__main__":
    main()
