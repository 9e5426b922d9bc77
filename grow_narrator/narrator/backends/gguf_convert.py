"""Converting SmolLM2's published safetensors to an 8-bit GGUF file, without torch."""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 that the weights are stored in)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from grow_narrator.host.downloads import read_hub_file
from grow_narrator.host.errors import ModelError

_QUANTISATION = gguf.GGMLQuantizationType.Q8_0
_SMOLLM_VOCABULARY_SIZE = 49152


def convert(repository: str, target: Path) -> None:
    from tqdm import tqdm

    config = _hub_json(repository, "config.json")
    if config.get("model_type") != "llama" or config.get("vocab_size") != _SMOLLM_VOCABULARY_SIZE:
        raise ModelError(
            f"{repository} is not a SmolLM2 model, the only kind that is converted here",
            "Give a GGUF file, or one on the hub as owner/repository/file.gguf.",
        )
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_name(repository)
    _describe_network(writer, config)
    _describe_tokeniser(writer, config, _hub_json(repository, "tokenizer.json"))
    writer.add_chat_template(_hub_json(repository, "tokenizer_config.json")["chat_template"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotary_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with read_hub_file(repository, "model.safetensors", lambda path: safe_open(path, "numpy")) as weights:
        for key in tqdm(
            weights.keys(), desc=f"Converting {repository}", unit="tensor", disable=not sys.stderr.isatty()
        ):
            tensor = weights.get_tensor(key).astype(np.float32)
            if heads := rotary_heads.get(key.split(".")[-2]):
                tensor = _interleave_rotary_halves(tensor, heads)
            name = str(names.get_name(key, try_suffixes=(".weight",)))
            if tensor.ndim == 1:
                writer.add_tensor(name, tensor)
            else:
                writer.add_tensor(name, gguf.quantize(tensor, _QUANTISATION), raw_dtype=_QUANTISATION)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _hub_json(repository: str, filename: str) -> Any:
    return read_hub_file(repository, filename, lambda path: json.loads(path.read_bytes()))


def _interleave_rotary_halves(weight: NDArray[Any], heads: int) -> NDArray[Any]:
    """transformers rotates row i of a head with row i + half; llama.cpp rotates neighbours."""
    rows = np.arange(len(weight)).reshape(heads, 2, -1).transpose(0, 2, 1)
    return weight[rows.ravel()]


def _describe_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def _describe_tokeniser(writer: gguf.GGUFWriter, config: dict[str, Any], tokeniser: dict[str, Any]) -> None:
    vocabulary = tokeniser["model"]["vocab"]
    control = {token["id"] for token in tokeniser["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
    writer.add_token_types(
        [gguf.TokenType.CONTROL if index in control else gguf.TokenType.NORMAL for index in range(len(vocabulary))]
    )
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokeniser["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
