import subprocess
import sys

import numpy as np
import pytest

from notewright.errors import ModelError
from notewright.models.embedder import Embedder
from tests.runtimes import embedder

THREADS = """
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import psutil
from notewright.models.embedder import Embedder

model, texts = Embedder(Path(sys.argv[1])), ["word " * size for size in (300, 20, 200, 100, 300, 150) * 2]
model.embed(texts)
before = psutil.Process().memory_info().rss
threads = [ThreadPoolExecutor(1) for _ in range(8)]
for thread in threads:
    thread.submit(model.embed, texts).result()
print((psutil.Process().memory_info().rss - before) // 10**6)
"""


def test_near_meanings_are_near_and_any_text_gives_a_unit_row():
    model = embedder()
    rows = model.embed(["the tap is dripping", "a leaking faucet", "tax law", "", "word " * 5000, "\udc80\0"])
    assert rows.dtype == np.float32
    assert np.linalg.norm(rows, axis=1) == pytest.approx(1, abs=1e-5)
    assert rows[0] @ rows[1] > rows[0] @ rows[2] + 0.3
    assert (model.embed(["tax law"])[0] == rows[2]).all()
    assert model.embed([]).shape == (0, 384)


def test_each_new_thread_that_embeds_costs_no_more_memory():
    grown = subprocess.check_output([sys.executable, "-c", THREADS, embedder()._folder])
    assert int(grown) < 20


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
