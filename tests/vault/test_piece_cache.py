import tracemalloc

from notewright.vault import pieces


def test_typing_in_a_long_paragraph_does_not_keep_each_version(monkeypatch):
    monkeypatch.setattr(pieces, "_MOST_CACHED", 50_000)
    list(pieces.pieces(["Warm"], 0))
    tracemalloc.start()
    try:
        for key in range(200):
            [piece] = pieces.pieces(["a" * (10_000 + key)], 0)
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert [span.type for span in piece.spans] == ["paragraph"]
    # All of the versions would be 2 MB.
    assert held < 500_000
