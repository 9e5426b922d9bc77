"""RKLLM's C structures. Two families of versions share function names but not layouts, and a wrong one segfaults."""

import mmap
import re
from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_float,
    c_int8,
    c_int32,
    c_uint8,
    c_uint32,
    c_void_p,
)
from pathlib import Path
from typing import Any, Literal

from grow_narrator.host.errors import ModelError

Family = Literal["A", "B"]

FAMILIES: dict[str, Family] = {"1.2.1": "A", "1.2.2": "A", "1.2.3": "A", "1.3.0": "B", "1.3.1": "B"}
FINISH, ERROR = 2, 3


def _structure(name: str, *fields: tuple[str, Any]) -> Any:
    return type(name, (Structure,), {"_fields_": list(fields)})


ExtendParam = _structure(
    "ExtendParam",
    ("base_domain_id", c_int32),
    ("embed_flash", c_int8),
    ("enabled_cpus_num", c_int8),
    ("enabled_cpus_mask", c_uint32),
    ("n_batch", c_uint8),
    ("use_cross_attn", c_int8),
    ("reserved", c_uint8 * 104),
)
_PARAM_START = (
    ("model_path", c_char_p),
    *((name, c_int32) for name in ("max_context_len", "max_new_tokens", "top_k", "n_keep")),
    *((name, c_float) for name in ("top_p", "temperature", "repeat_penalty", "frequency_penalty", "presence_penalty")),
    ("mirostat", c_int32),
    ("mirostat_tau", c_float),
    ("mirostat_eta", c_float),
    ("skip_special_token", c_bool),
)
_IMAGE_MARKS = tuple((name, c_char_p) for name in ("img_start", "img_end", "img_content"))
PARAM = {
    "A": _structure("ParamA", *_PARAM_START, ("is_async", c_bool), *_IMAGE_MARKS, ("extend_param", ExtendParam)),
    "B": _structure(
        "ParamB", *_PARAM_START, ("ignore_eos_token", c_bool), ("is_async", c_bool), ("extend_param", ExtendParam)
    ),
}
# Input is padded to its size in the largest version, so that one layout serves every version for text.
Input = _structure(
    "Input",
    ("role", c_char_p),
    ("enable_thinking", c_bool),
    ("input_type", c_int32),
    ("prompt_input", c_char_p),
    ("rest_of_union", c_uint8 * 184),
)
_INFER_START = (("mode", c_int32), ("lora_params", c_void_p), ("prompt_cache_params", c_void_p))
INFER_PARAM = {
    "A": _structure("InferA", *_INFER_START, ("keep_history", c_int32)),
    "B": _structure(
        "InferB", *_INFER_START, ("sampling_params", c_void_p), ("keep_history", c_int32), ("max_new_tokens", c_int32)
    ),
}
Result = _structure("Result", ("text", c_char_p), ("token_id", c_int32), ("unread", c_void_p * 7))
OnResult = CFUNCTYPE(c_int32, POINTER(Result), c_void_p, c_int32)
Callbacks = _structure("Callbacks", ("result_callback", OnResult), ("unused", c_void_p * 5))


def version_of(library: Path) -> str:
    """The library's version, read from its bytes: no call reports it, and loading an unknown version is not safe."""
    try:
        with library.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            banner = re.search(rb"RKLLM SDK \(version: ([^\s\0]{1,30})", content)
            version = banner[1].decode(errors="replace").rstrip(",)") if banner else None
    except (OSError, ValueError) as error:
        raise ModelError(
            f"Cannot read {library}", "Install Rockchip's librkllmrt.so there, or set rkllm_library."
        ) from error
    if not version or version not in FAMILIES:
        found = f"is RKLLM {version}" if version else "states no version"
        raise ModelError(f"{library} {found}", f"Install one of {', '.join(FAMILIES)}.")
    return version
