"""From the `model` setting to a GGUF file on disk."""

import logging
import re
from pathlib import Path

from grow_narrator.host.downloads import hub_file_copy, model_path, prepared_once
from grow_narrator.host.errors import ModelError
from grow_narrator.host.folders import user_path

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"

log = logging.getLogger(__name__)

_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:[/:]((?:\w[\w.-]*/)*\w[\w.-]*\.gguf))?")


def gguf_file(model: str, again: bool = False) -> Path:
    """`model` is a file, `owner/repository/file.gguf` on the hub, or a SmolLM2 repository."""
    local = user_path(model)
    if local.is_file():
        return local
    on_hub = _HUB_NAME.fullmatch(model)
    # A mistyped local path must not be sent to the hub as a name.
    if not on_hub or on_hub[1].endswith(".gguf") or Path(local.parts[0]).is_dir():
        raise ModelError(
            f"There is no model file at {model}",
            f"Give a GGUF file, owner/repository/file.gguf on the hub, or a name such as {DEFAULT_MODEL}.",
        )
    if on_hub[2]:
        return hub_file_copy(on_hub[1], on_hub[2], again)

    def convert_once(scratch: Path) -> None:
        from grow_narrator.narrator.backends.gguf_convert import convert

        log.info("Preparing %s (once)", model)
        convert(model, scratch)

    return prepared_once(model_path(f"{model}-q8_0.gguf"), convert_once, again)
