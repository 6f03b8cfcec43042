"""A BERT encoder in numpy, for small models that are published as safetensors."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[Any]


class Bert:
    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        self._layers, self._heads = config["num_hidden_layers"], config["num_attention_heads"]
        # Mapped, not read: most of the file is the vocabulary, of which a vault uses little.
        data = np.asarray(np.memmap(folder / "model.safetensors", np.uint8, "r"))
        start = 8 + int.from_bytes(data[:8].tobytes(), "little")
        self._weights: dict[str, Rows] = {}
        for name, tensor in json.loads(data[8:start].tobytes()).items():
            if tensor.get("dtype") == "F32":
                first, last = tensor["data_offsets"]
                weights = data[start + first : start + last].view("<f4").reshape(tensor["shape"])
                # BLAS takes only aligned numbers.
                aligned = weights if "embeddings" in name else np.require(weights, requirements="A")
                self._weights[name.removeprefix("bert.")] = aligned

    def encode(self, ids: Sequence[int], types: Sequence[int] = ()) -> Rows:
        """A row for each token. `types` tells the second text of a pair from the first."""
        rows = (
            self._weights["embeddings.word_embeddings.weight"][list(ids)]
            + self._weights["embeddings.position_embeddings.weight"][: len(ids)]
            + self._weights["embeddings.token_type_embeddings.weight"][list(types) or 0]
        )
        rows = self._normal("embeddings", rows)
        for number in range(self._layers):
            layer = f"encoder.layer.{number}"
            seen = self.dense(f"{layer}.attention.output.dense", self._attend(layer, rows))
            rows = self._normal(f"{layer}.attention.output", rows + seen)
            wide = self.dense(f"{layer}.intermediate.dense", rows)
            # GELU by way of tanh, since numpy has no erf.
            wide *= 0.5 + 0.5 * np.tanh(wide * (0.7978846 + 0.0356774 * wide * wide))
            rows = self._normal(f"{layer}.output", rows + self.dense(f"{layer}.output.dense", wide))
        return rows

    def dense(self, name: str, rows: Rows) -> Rows:
        return np.asarray(rows @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"])

    def _attend(self, layer: str, rows: Rows) -> Rows:
        query, key, value = (
            self.dense(f"{layer}.attention.self.{part}", rows)
            .reshape(len(rows), self._heads, -1)
            .swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / math.sqrt(query.shape[-1])
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        shares /= shares.sum(axis=-1, keepdims=True)
        return np.asarray(shares @ value).swapaxes(0, 1).reshape(rows.shape)

    def _normal(self, name: str, rows: Rows) -> Rows:
        rows = (rows - rows.mean(axis=-1, keepdims=True)) / np.sqrt(rows.var(axis=-1, keepdims=True) + 1e-12)
        gain, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return np.asarray(rows * gain + bias)
