"""Sentence embeddings: two bundled models, and Ollama's."""

import os
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from notewright.errors import ModelError
from notewright.models.bert import Bert
from notewright.strings import storable

WIDTH = 384
# The model was trained on texts no longer than this.
MAX_TOKENS = 256
MULTILINGUAL_TOKENS = 128


class Embeds(Protocol):
    # Vectors can be compared only if they were made under one name.
    name: str

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row of unit length for each text."""


def _tokenizer(folder: Path, most: int) -> Any:
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(folder / "tokenizer.json")
    tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(most)
    return tokenizer.compile()


def _damaged(folder: Path, name: str) -> ModelError:
    return ModelError(f"The embedder is damaged. Delete {folder} and run `notewright models pull {name}`.")


class Embedder:
    """The English default, on ONNX Runtime."""

    name = "all-MiniLM-L6-v2-int8"

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._loaded: tuple[Any, Any] | None = None

    def _load(self) -> tuple[Any, Any]:
        # Otherwise ONNX Runtime makes a device id and reports to Microsoft, before any call can stop it.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        # Windows' own tracing does not read that variable.
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        # One thread means no pool, so nothing spins beside the language model.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        # Without it, the C library keeps some 25 MB for each thread that has ever embedded.
        options.enable_cpu_mem_arena = True
        options.log_severity_level = 4
        try:
            tokenizer = _tokenizer(self._folder, MAX_TOKENS)
            model = str(self._folder / "model_quantized.onnx")
            return tokenizer, onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:  # Neither library's errors have a narrower base.
            raise _damaged(self._folder, "embedder") from error

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        with self._lock:
            tokenizer, session = self._loaded = self._loaded or self._load()
        rows = np.empty((len(texts), WIDTH), np.float32)
        # One at a time: int8 scales are set per batch, so a text's vector would depend on its neighbours.
        for row, text in zip(rows, texts, strict=True):
            ids = np.array([tokenizer.encode(storable(text)).ids], np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            mean = session.run(None, inputs)[0][0].mean(axis=0)
            row[:] = mean / np.linalg.norm(mean)
        return rows


class Multilingual:
    """Run from its publisher's own weights."""

    name = "paraphrase-multilingual-MiniLM-L12-v2"

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._loaded: tuple[Any, Bert] | None = None

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        with self._lock:
            try:
                self._loaded = self._loaded or (
                    _tokenizer(self._folder, MULTILINGUAL_TOKENS),
                    Bert(self._folder),
                )
            except Exception as error:  # The tokenizer's errors have no narrower base.
                raise _damaged(self._folder, "multilingual") from error
            tokenizer, bert = self._loaded
        rows = np.empty((len(texts), WIDTH), np.float32)
        for row, text in zip(rows, texts, strict=True):
            mean = bert.encode(tokenizer.encode(storable(text)).ids).mean(axis=0)
            row[:] = mean / np.linalg.norm(mean)
        return rows


class Served:
    """One of Ollama's embedding models."""

    def __init__(self, host: str, model: str, digest: str) -> None:
        self._host, self._model = host, model
        # A name can be pulled again and mean other weights.
        self.name = f"ollama:{model}@{digest[:12]}"

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        from notewright.models import ollama

        answer = ollama.embed(self._host, self._model, [storable(text) or " " for text in texts])
        with suppress(ValueError, TypeError):
            rows = np.array(answer, np.float32)
            lengths = np.linalg.norm(rows, axis=1, keepdims=True)
            if len(rows) == len(texts) and np.isfinite(lengths).all() and lengths.all():
                return np.asarray(rows / lengths, np.float32)
        raise ModelError(f"Ollama's {self._model} gave no usable vectors. Choose another embedder.")
