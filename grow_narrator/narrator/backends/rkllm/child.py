"""The child process that loads the RKLLM library, so that a crash or hang there does not take the narrator down.

It is told ("run", prompt, tokens), ("abort",) or ("close",). It answers a run with ("text", piece) messages, then
("full", None) if the token limit is reached, and finally ("end", failure or None).
"""

import codecs
import ctypes
import os
import queue
import resource
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from grow_narrator.narrator.backends.rkllm import abi

CONTEXT_TOKENS = 2048
MOST_TOKENS = 256


class Runtime:
    def __init__(self, pipe: Connection, library: str, family: str, model: str) -> None:
        self._pipe = pipe
        self._family = family
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._tokens_left = 0
        self._failure: str | None = None
        self._aborted = False
        self._library = lib = ctypes.CDLL(library)
        self._handle = ctypes.c_void_p()
        pointer = ctypes.c_void_p
        lib.rkllm_createDefaultParam.restype, lib.rkllm_createDefaultParam.argtypes = abi.PARAM[family], []
        lib.rkllm_init.argtypes = [pointer, pointer, abi.OnResult if family == "A" else pointer]
        lib.rkllm_run.argtypes = [pointer] * 4
        lib.rkllm_abort.argtypes = lib.rkllm_destroy.argtypes = [pointer]
        lib.rkllm_clear_kv_cache.argtypes = [pointer, ctypes.c_int, pointer, pointer]

        # The library keeps pointers into all of these.
        self._param = param = lib.rkllm_createDefaultParam()
        self._on_result = abi.OnResult(self._receive)
        self._callbacks = abi.Callbacks(self._on_result)
        param.model_path = os.fsencode(model)
        param.max_context_len, param.max_new_tokens = CONTEXT_TOKENS, MOST_TOKENS
        param.top_k, param.top_p, param.temperature, param.repeat_penalty = 40, 0.9, 0.4, 1.05
        param.skip_special_token, param.is_async = True, False
        extend = param.extend_param
        # Domain 1 leaves the first memory domain to the image models.
        extend.base_domain_id, extend.embed_flash, extend.n_batch = 1, 1, 1
        extend.enabled_cpus_num, extend.enabled_cpus_mask = 4, 0xF0

    def start(self) -> str | None:
        callback = self._on_result if self._family == "A" else ctypes.byref(self._callbacks)
        status = self._library.rkllm_init(ctypes.byref(self._handle), ctypes.byref(self._param), callback)
        return f"could not load the model (status {status})" if status else None

    def run(self, prompt: str, tokens: int) -> str | None:
        """Generate a reply, and return why that failed, or None.

        Only the return of `rkllm_run` reliably marks the end: a failure may bring no callback, and an abort no final
        one.
        """
        self._decoder.reset()
        self._tokens_left, self._failure, self._aborted = tokens, None, False
        given, options = abi.Input(role=b"user", prompt_input=prompt.encode()), abi.INFER_PARAM[self._family]()
        if self._family == "B":
            options.max_new_tokens = tokens
        status = self._library.rkllm_run(self._handle, ctypes.byref(given), ctypes.byref(options), None)
        if rest := self._decoder.decode(b"", final=True):
            self._pipe.send(("text", rest))
        if self._aborted or status or self._failure:
            self._library.rkllm_clear_kv_cache(self._handle, 0, None, None)
        return None if self._aborted else self._failure or (f"failed to run (status {status})" if status else None)

    def abort(self) -> None:
        self._aborted = True
        self._library.rkllm_abort(self._handle)

    def close(self) -> None:
        self._library.rkllm_destroy(self._handle)

    def _receive(self, result: Any, _data: int, state: int) -> int:
        """The library's callback, which must always return 0.

        An exception would hand C a stray value, and 1 asks for a pause that even clearing the cache does not end.
        """
        try:
            if state == abi.ERROR:
                self._failure = "reported an error"
            elif state != abi.FINISH and result and self._tokens_left > 0:
                self._tokens_left -= 1
                if text := self._decoder.decode(result.contents.text or b""):
                    self._pipe.send(("text", text))
                if not self._tokens_left:
                    self._pipe.send(("full", None))
        except Exception:
            self._failure = "lost its pipe"
        return 0


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(ValueError, OSError):  # The library opens a file for each block of weights.
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    pipe = Connection(int(sys.argv[1]))
    try:
        runtime = Runtime(pipe, *sys.argv[2:])
        failure = runtime.start()
    except (OSError, AttributeError) as error:
        failure = f"could not be loaded ({error})"
    pipe.send(("end", failure))
    if failure:
        return
    orders: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, OSError):
            while True:
                order = pipe.recv()
                runtime.abort() if order[0] == "abort" else orders.put(order)
        os._exit(0)  # The parent has gone and no longer holds the NPU lock, so stop using the NPU at once.

    threading.Thread(target=listen, daemon=True).start()
    while (order := orders.get())[0] == "run":
        pipe.send(("end", runtime.run(*order[1:])))
    runtime.close()
    pipe.send(("end", None))


if __name__ == "__main__":
    main()
