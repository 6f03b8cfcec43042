"""Sentence embeddings from all-MiniLM-L6-v2, on ONNX Runtime."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from notewright.errors import ModelError

WIDTH = 384
# The model was trained on texts no longer than this.
MAX_TOKENS = 256


class Embedder:
    name = "all-MiniLM-L6-v2-int8"

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    def _load(self) -> tuple[Any, Any]:
        # Otherwise ONNX Runtime makes a device id and reports to Microsoft, before any call can stop it.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime
        import tokenizers

        # Windows' own tracing does not read that variable.
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # One thread means no pool, so nothing spins beside the language model.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 4
        try:
            tokenizer = tokenizers.Tokenizer.from_file(self._folder / "tokenizer.json")
            tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(MAX_TOKENS)
            model = str(self._folder / "model_quantized.onnx")
            return tokenizer.compile(), onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:  # Neither library's errors have a narrower base.
            raise ModelError(
                f"The embedder is damaged. Delete {self._folder} and run `notewright models pull embedder`."
            ) from error

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row of unit length for each text."""
        with self._lock:
            tokenizer, session = self._loaded = self._loaded or self._load()
        rows = np.empty((len(texts), WIDTH), np.float32)
        # One at a time: int8 scales are set per batch, so a text's vector would depend on its neighbours.
        for row, text in zip(rows, texts, strict=True):
            ids = np.array([tokenizer.encode(text.encode(errors="replace").decode()).ids], np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            mean = session.run(None, inputs)[0][0].mean(axis=0)
            row[:] = mean / np.linalg.norm(mean)
        return rows
