"""Fitting a head, the small classifier on top of the backbone. This needs torch, which only training uses."""

from dataclasses import dataclass

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from torch import nn
from torch.nn import functional

from grow_narrator.training.packs.features import Features, Indices
from grow_narrator.vision.heads import Head, Tensors

FOLDS = 5
BATCH = 32
POOLS = 2
_HAS_BFLOAT16 = bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@dataclass(frozen=True)
class HeadRecipe:
    members: int = 3
    width: int = 128
    steps: int = 400
    patches: int = 64
    """How many of a photo's patches, drawn at random, each step sees. This is cheaper than cropping, and as good."""
    shift: float = 1.0
    """The size of a random offset added to all of a photo's patches, so that the head learns what stands out in it."""
    linear_c: float = 0.003
    lab_weight: float = 0.03
    """A lab photo's weight, where a field photo's is 1.

    Lab photos are many and easy, and teach a head their backdrops.
    """


class _Member(nn.Module):
    """One network of a head's ensemble: attention pooling over a photo's patches, and then a linear layer."""

    def __init__(self, inputs: int, width: int, classes: int) -> None:
        super().__init__()
        self.project = nn.Linear(inputs, width)
        self.attend = nn.Linear(width, POOLS, bias=False)
        self.out = nn.Linear(width * POOLS, classes)

    def forward(self, patches: torch.Tensor) -> torch.Tensor:
        hidden = self.project(patches).relu()
        summary = (self.attend(hidden).softmax(1).transpose(1, 2) @ hidden).flatten(1)
        logits: torch.Tensor = self.out(functional.dropout(summary, 0.3))
        return logits


def fit_head(features: Features, labels: Indices, classes: int, rows: Indices, recipe: HeadRecipe, seed: int) -> Head:
    weights = np.array([1 if features.samples[row].is_field else recipe.lab_weight for row in rows])
    # Dividing by the square root of each class's total weight half-balances the classes: rare ones are learned, and
    # common ones stay more likely.
    weights = weights / np.sqrt(np.bincount(labels[rows], weights, classes))[labels[rows]]
    weights /= weights.mean()
    tensors = _fit_linear(features.pooled[rows], labels[rows], weights, classes, recipe)
    if recipe.members:
        spread = features.tokens[rows[:: max(len(rows) // 200, 1)], 1::3].astype(np.float32)
        tensors |= {
            "patch_mean": spread.mean(axis=(0, 1)),
            "patch_scale": spread.std(axis=(0, 1)) + np.float32(1e-3),
        }
        members = [
            _fit_member(features, labels, classes, rows, weights, tensors, recipe, seed * 100 + member)
            for member in range(recipe.members)
        ]
        for name in members[0].state_dict():
            stacked = np.stack([member.state_dict()[name].numpy().T for member in members])
            tensors[name.replace(".", "_")] = stacked.astype(np.float16).astype(np.float32)
    return Head(tensors)


def _fit_linear(inputs: np.ndarray, labels: Indices, weights: np.ndarray, classes: int, recipe: HeadRecipe) -> Tensors:
    mean, scale = inputs.mean(axis=0), inputs.std(axis=0) + 1e-3
    model = LogisticRegression(C=recipe.linear_c, max_iter=300, tol=1e-3).fit((inputs - mean) / scale, labels, weights)
    weight, bias = np.zeros((classes, len(mean)), np.float32), np.full(classes, -20, np.float32)
    binary = len(model.classes_) == 2
    weight[model.classes_] = (np.vstack([-model.coef_, model.coef_]) / 2 if binary else model.coef_) / scale
    bias[model.classes_] = np.hstack([-model.intercept_, model.intercept_]) / 2 if binary else model.intercept_
    return {"linear_weight": weight, "linear_bias": bias - weight @ mean}


def _fit_member(
    features: Features,
    labels: Indices,
    classes: int,
    rows: Indices,
    weights: np.ndarray,
    scaling: Tensors,
    recipe: HeadRecipe,
    seed: int,
) -> _Member:
    torch.manual_seed(seed)
    _, length, width = features.tokens.shape
    all_tokens = torch.from_numpy(features.tokens).view(-1, width)
    mean, scale = torch.from_numpy(scaling["patch_mean"]), torch.from_numpy(scaling["patch_scale"])
    member = _Member(width, recipe.width, classes)
    optimiser = torch.optim.AdamW(member.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=recipe.steps, pct_start=0.15)
    draws = torch.multinomial(torch.from_numpy(weights), recipe.steps * BATCH, replacement=True)
    for batch in torch.from_numpy(rows)[draws].view(-1, BATCH):
        chosen = batch[:, None] * length + 1 + torch.rand(BATCH, length - 1).topk(recipe.patches).indices
        patches = all_tokens.index_select(0, chosen.flatten()).view(BATCH, -1, width).float()
        patches = patches.sub_(mean - recipe.shift * scale * torch.randn(BATCH, 1, width)).div_(scale)
        with torch.autocast("cpu", torch.bfloat16, enabled=_HAS_BFLOAT16):
            logits = member(patches)
        loss = functional.cross_entropy(logits.float(), torch.from_numpy(labels)[batch], label_smoothing=0.05)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
    return member


def folds(features: Features, labels: Indices, seed: int) -> list[tuple[Indices, Indices]]:
    """Grouped folds. Synthetic photos are trained on, unless they copy a held-out one, and never held out."""
    real = features.where(lambda sample: not sample.is_synthetic)
    splitter = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed)
    held_out = [real[test] for _, test in splitter.split(real, labels[real], features.groups[real]) if len(test)]
    return [(np.flatnonzero(~np.isin(features.groups, features.groups[test])), test) for test in held_out]
