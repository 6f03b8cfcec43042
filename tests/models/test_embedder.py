import sys

import numpy as np
import pytest

from notewright.errors import ModelError
from notewright.models.embedder import Embedder
from tests.runtimes import embedder


def test_near_meanings_are_near_and_any_text_gives_a_unit_row():
    model = embedder()
    rows = model.embed(["the tap is dripping", "a leaking faucet", "tax law", "", "word " * 5000, "\udc80\0"])
    assert rows.dtype == np.float32
    assert np.linalg.norm(rows, axis=1) == pytest.approx(1, abs=1e-5)
    assert rows[0] @ rows[1] > rows[0] @ rows[2] + 0.3
    assert (model.embed(["tax law"])[0] == rows[2]).all()
    assert model.embed([]).shape == (0, 384)


def test_damaged_files_are_explained(tmp_path):
    (tmp_path / "tokenizer.json").write_text("{")
    with pytest.raises(ModelError, match="models pull embedder"):
        Embedder(tmp_path).embed(["a"])


def test_telemetry_is_off_before_onnx_runtime_is_imported(tmp_path, monkeypatch):
    # A stand-in, since the real one would send its report if this test failed.
    (tmp_path / "onnxruntime.py").write_text(
        "import os\nraise LookupError(os.environ['ORT_DISABLE_TELEMETRY'])\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "onnxruntime", raising=False)
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "0")
    with pytest.raises(LookupError, match=r"^1$"):
        Embedder(tmp_path).embed(["a"])
