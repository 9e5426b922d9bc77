"""llama.cpp in this process."""

import re
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import llama_cpp
import numpy as np
from jinja2 import TemplateError
from llama_cpp.llama_chat_format import CHATML_CHAT_TEMPLATE, Jinja2ChatFormatter
from llguidance import LLTokenizer
from llguidance.llamacpp import lltokenizer_from_vocab
from numpy.typing import NDArray

from grow_narrator.host.errors import DamagedModelError, ModelError
from grow_narrator.narrator.backends.interface import Deadline, Message

CONTEXT_TOKENS = 2048
GUIDED_CONTEXT_TOKENS = 768
"""Three times the longest built-in brief with its narration. It is small because context is allocated up front."""
_SLOT = re.compile(r"\ue010(\d+)\ue011")


def load_llama(path: Path, threads: int, context: int = CONTEXT_TOKENS, **options: Any) -> llama_cpp.Llama:
    try:
        return llama_cpp.Llama(
            str(path),
            n_ctx=context,
            n_threads=threads,
            n_threads_batch=threads,
            verbose=False,
            **options,
        )
    except (ValueError, RuntimeError) as error:
        raise DamagedModelError(
            f"{path} is not a GGUF model that llama.cpp can load",
            "Replace it, or delete it if it was downloaded.",
        ) from error


class LlamaModel:
    def __init__(self, path: Path, threads: int, *, guided: bool) -> None:
        context = GUIDED_CONTEXT_TOKENS if guided else CONTEXT_TOKENS
        self._llama = load_llama(path, threads, context, flash_attn=True, n_batch=context, n_ubatch=128)
        # All runs use this one thread. OpenMP gives each calling thread its own team of workers, and a second team
        # makes every run a fifth slower.
        self._thread = ThreadPoolExecutor(1, "llama")
        self.end_token = self._llama.token_eos()
        start, end = (
            self._llama.detokenize([token], special=True).decode(errors="replace") if token >= 0 else ""
            for token in (self._llama.token_bos(), self.end_token)
        )
        template = self._llama.metadata.get("tokenizer.chat_template", CHATML_CHAT_TEMPLATE)
        self._format_chat = Jinja2ChatFormatter(template, eos_token=end, bos_token=start)

    @cached_property
    def grammar_tokeniser(self) -> LLTokenizer:
        # Slices speed up wide grammars such as JSON strings; here they would only slow the start.
        return lltokenizer_from_vocab(llama_cpp.llama_model_get_vocab(self._llama.model), slices=[])

    def tokenise(self, text: str, *, special: bool = False) -> list[int]:
        return self._llama.tokenize(text.encode(), add_bos=False, special=special)

    def chat_tokens(self, messages: list[Message], reply_start: str = "") -> list[int]:
        """Tokenise a chat. Control tokens come only from the model's template, never from the messages' text."""
        slots: Any = [{"role": message["role"], "content": f"\ue010{n}\ue011"} for n, message in enumerate(messages)]
        try:
            frame = self._format_chat(messages=slots).prompt
        except (ValueError, TemplateError) as error:
            if messages[0]["role"] != "system":
                raise ModelError(f"The model's chat template fails: {error}", "Use another model.") from error
            # Some templates refuse a system turn.
            merged = Message(role="user", content=f"{messages[0]['content']}\n\n{messages[1]['content']}")
            return self.chat_tokens([merged, *messages[2:]], reply_start)
        tokens: list[int] = []
        for index, piece in enumerate(_SLOT.split(frame)):
            tokens += (
                self.tokenise(messages[int(piece)]["content"]) if index % 2 else self.tokenise(piece, special=True)
            )
        return tokens + self.tokenise(reply_start)

    def logits_after(self, tokens: list[int], lengths: list[int]) -> list[NDArray[np.float32]]:
        """The logits after each of these prefixes, from one batch of whatever the KV cache does not already hold."""
        return self._thread.submit(self._logits_after, tokens, lengths).result()

    def _logits_after(self, tokens: list[int], lengths: list[int]) -> list[NDArray[np.float32]]:
        llama = self._llama
        kept = llama.longest_token_prefix(llama.input_ids[: llama.n_tokens].tolist(), tokens[: lengths[0] - 1])
        # Drop the cache after the shared prefix. A recurrent model cannot do that, so its whole cache is cleared.
        if llama_cpp.llama_memory_seq_rm(llama_cpp.llama_get_memory(llama.ctx), -1, kept, -1):
            llama.n_tokens = kept
        else:
            llama.reset()
            llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(llama.ctx), True)
        if len(tokens) > llama.n_ctx():
            raise ModelError(f"The brief is over {llama.n_ctx()} tokens", "Shorten its catalogue entries.")
        start, batch = llama.n_tokens, llama_cpp.llama_batch_init(len(tokens), 0, 1)
        try:
            batch.n_tokens = len(tokens) - start
            for slot, position in enumerate(range(start, len(tokens))):
                batch.token[slot], batch.pos[slot], batch.logits[slot] = (
                    tokens[position],
                    position,
                    position + 1 in lengths,
                )
                batch.n_seq_id[slot], batch.seq_id[slot][0] = 1, 0
            if status := llama_cpp.llama_decode(llama.ctx, batch):
                raise ModelError(f"llama.cpp failed with status {status}", "Try another model.")
        finally:
            llama_cpp.llama_batch_free(batch)
        llama.input_ids[start : len(tokens)], llama.n_tokens = tokens[start:], len(tokens)
        rows = (llama_cpp.llama_get_logits_ith(llama.ctx, length - 1 - start) for length in lengths)
        return [np.ctypeslib.as_array(row, (llama.n_vocab(),)) for row in rows]

    def stream(
        self, messages: list[Message], *, seed: int, temperature: float, max_tokens: int, deadline: Deadline
    ) -> Generator[str, None, None]:
        try:
            chunks = self._llama.create_completion(
                self.chat_tokens(messages),
                max_tokens=max_tokens,
                temperature=temperature,
                seed=seed,
                stream=True,
            )
            while chunk := self._thread.submit(next, cast(Iterator[Any], chunks), None).result():
                deadline.remaining()
                yield chunk["choices"][0]["text"]
        except (RuntimeError, ValueError) as error:
            raise ModelError(f"llama.cpp failed: {error}", "Try another model.") from error
