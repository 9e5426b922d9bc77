import numpy as np
import pytest

from grow_narrator.vision import backbone
from grow_narrator.vision.preprocess import MAX_GAIN, balance, normalise


@pytest.mark.slow
def test_the_graph_matches_transformers(narrator):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    pixels = np.random.default_rng(0).integers(0, 255, (28, 28, 3), np.uint8).repeat(8, 0).repeat(8, 1)
    model = transformers.AutoModel.from_pretrained(backbone.REPOSITORY)
    with torch.inference_mode():
        states = model(torch.from_numpy(normalise(pixels)), output_hidden_states=True).hidden_states
        expected = torch.cat([model.layernorm(states[layer]) for layer in backbone.LAYERS], dim=2)[0]
    np.testing.assert_allclose(narrator.chain.backbone.tokens(pixels), expected.numpy(), atol=5e-3)


def test_white_balance_is_bounded_so_a_leaf_stays_green():
    red, green, _ = balance(np.full((4, 4, 3), (40, 160, 40), np.uint8))[0, 0]
    assert (red, green) == (round(40 * MAX_GAIN), round(160 / MAX_GAIN))
    assert np.ptp(balance(np.full((4, 4, 3), (130, 120, 110), np.uint8))) <= 1
