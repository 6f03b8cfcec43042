"""The loaded weights and the tokens that they have read."""

import ctypes
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from notewright.errors import Cancelled, ModelError
from notewright.folders import make_private
from notewright.models.llama.options import Options
from notewright.models.llama.vocabulary import shared_length

Logits = NDArray[np.float32]

# The most positions whose logits one call asks for.
MAX_ROWS = 16
# llama.cpp touches all of its cache at once, so it is made small and grown in steps of this many tokens.
GROWTH = 1024


class Context:
    def __init__(self, path: str, options: Options, scratch: Path) -> None:
        self.options = options
        self.tokens: list[int] = []
        # Set from another thread to end the request in hand.
        self.stop = threading.Event()
        self._scratch = scratch
        self._gpu = bool(llama_cpp.llama_supports_gpu_offload())
        self._abort = llama_cpp.ggml_abort_callback(lambda _: self.stop.is_set())
        self._no_abort = llama_cpp.ggml_abort_callback()
        self._batch = llama_cpp.llama_batch_init(options.batch + MAX_ROWS, 0, 1)
        self._context: Any = None
        self._capacity = 0

        params = llama_cpp.llama_model_default_params()
        params.use_extra_bufts = options.repack
        if options.repack and not self._gpu:
            # Mapped weights that are then repacked would count twice in the process's memory.
            params.load_mode = llama_cpp.LLAMA_LOAD_MODE_NONE
        self._model: Any = llama_cpp.llama_model_load_from_file(path.encode(), params)
        if not self._model and self._gpu:
            params.n_gpu_layers, self._gpu = 0, False
            self._model = llama_cpp.llama_model_load_from_file(path.encode(), params)
        if not self._model:
            raise ModelError(f"llama.cpp cannot load {path}. It is damaged, or too large for the memory.")
        self._width = llama_cpp.llama_vocab_n_tokens(llama_cpp.llama_model_get_vocab(self._model))
        self.can_rewind = not (
            llama_cpp.llama_model_is_recurrent(self._model) or llama_cpp.llama_model_is_hybrid(self._model)
        )
        self.reserve(2 * GROWTH)

    @property
    def layout(self) -> str:
        """What a saved state depends on, besides the model and the tokens."""
        options = self.options
        return f"{llama_cpp.__version__} {self._gpu} {options.flash_attention} {options.quantised_cache}"

    def reserve(self, size: int) -> None:
        """Make room for this many tokens, keeping those that are read."""
        size = min(-(-size // GROWTH) * GROWTH, self.options.window)
        if size <= self._capacity:
            return
        if not self.tokens:
            self._create(size)
            return
        # Through a file, so that two caches are never in memory together.
        try:
            make_private(self._scratch)
            with tempfile.TemporaryDirectory(dir=self._scratch, prefix="draft") as folder:
                saved = self.save(Path(folder, "state"))
                self._create(size)
                if saved:
                    self.load(Path(folder, "state"))
        except OSError:
            self._create(size)

    def _create(self, size: int) -> None:
        if self._context:
            llama_cpp.llama_free(self._context)
        self.tokens, self._capacity = [], 0
        options, params = self.options, llama_cpp.llama_context_default_params()
        params.n_ctx = size
        params.n_batch = params.n_ubatch = options.batch + MAX_ROWS
        params.n_outputs_max = params.n_outputs_max_per_seq = MAX_ROWS
        params.n_threads = params.n_threads_batch = options.threads
        if not self._gpu:
            params.flash_attn_type = int(options.flash_attention)
        if options.quantised_cache:
            params.type_k = params.type_v = llama_cpp.GGML_TYPE_Q8_0
        self._context = llama_cpp.llama_init_from_model(self._model, params)
        if not self._context:
            raise ModelError(
                f"There is not enough memory for {size} tokens. Lower window_tokens or use a smaller model."
            )
        self._capacity = size

    def _rewind(self, length: int) -> None:
        memory = llama_cpp.llama_get_memory(self._context)
        if not length or not llama_cpp.llama_memory_seq_rm(memory, 0, length, -1):
            llama_cpp.llama_memory_clear(memory, False)
            length = 0
        del self.tokens[length:]

    def read(
        self, tokens: Sequence[int], rows: int = 0, progress: Callable[[int], None] | None = None
    ) -> list[Logits]:
        """Hold exactly these tokens, reading only what is new. Returns the logits after the last `rows`."""
        self.reserve(len(tokens))
        self._rewind(min(shared_length(self.tokens, tokens), len(tokens) - rows))
        size, batch = 0, self._batch
        while (start := len(self.tokens)) < len(tokens):
            if self.stop.is_set():
                raise Cancelled
            if progress:
                progress(start)
            left = len(tokens) - start
            size = batch.n_tokens = left if left <= self.options.batch + MAX_ROWS else self.options.batch
            for i in range(size):
                batch.token[i], batch.pos[i] = tokens[start + i], start + i
                batch.n_seq_id[i], batch.seq_id[i][0] = 1, 0
                batch.logits[i] = start + i >= len(tokens) - rows
            # The callback runs after every operation, which only a long batch can afford.
            abort = self._abort if size > MAX_ROWS else self._no_abort
            llama_cpp.llama_set_abort_callback(self._context, abort, ctypes.c_void_p())
            if status := llama_cpp.llama_decode(self._context, batch):
                self._rewind(start if self.can_rewind else 0)
                if self.stop.is_set():
                    raise Cancelled
                raise ModelError(f"llama.cpp failed (status {status}). The memory may be full; try again.")
            self.tokens += tokens[start : start + size]
        return [
            np.ctypeslib.as_array(llama_cpp.llama_get_logits_ith(self._context, i), (self._width,)).copy()
            for i in range(size - rows, size)
        ]

    def save(self, path: Path) -> bool:
        tokens = (llama_cpp.llama_token * len(self.tokens))(*self.tokens)
        return bool(
            llama_cpp.llama_state_seq_save_file(self._context, str(path).encode(), 0, tokens, len(tokens))
        )

    def load(self, path: Path) -> bool:
        self._rewind(0)
        tokens, count = (llama_cpp.llama_token * self._capacity)(), ctypes.c_size_t()
        if llama_cpp.llama_state_seq_load_file(
            self._context, str(path).encode(), 0, tokens, len(tokens), ctypes.pointer(count)
        ):
            self.tokens = list(tokens[: count.value])
        else:
            self._rewind(0)
        return bool(self.tokens)

    def close(self) -> None:
        llama_cpp.llama_batch_free(self._batch)
        llama_cpp.llama_free(self._context)
        llama_cpp.llama_model_free(self._model)
