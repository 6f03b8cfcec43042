"""The search and indexing benchmark: `python -m tests.benchmarks.knowledge --help`."""

import argparse
import gzip
import json
import math
import multiprocessing
import os
import random
import re
import statistics
import sys
import tempfile
import time
import zlib
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from itertools import accumulate
from pathlib import Path
from unittest import mock

import apsw
import numpy as np
import psutil

from notewright.gate.grant import Grant
from notewright.models.bert import Bert
from notewright.models.embedder import WIDTH
from notewright.workspace import Workspace
from tests import runtimes

PARTS = ("quality", "open", "changes", "query", "scale")


def parse_options(argv):
    parser = argparse.ArgumentParser(
        prog="python -m tests.benchmarks.knowledge", description="Measure search and indexing."
    )
    add = parser.add_argument
    add("--parts", type=lambda text: text.split(","), help=f"of {','.join(PARTS)} (quality needs --scifact)")
    add("--scifact", type=Path, metavar="DIR", help="SciFact in BEIR's layout: corpus, queries and qrels")
    add("--keep", type=Path, metavar="DIR", help="keep the vaults and SciFact's vectors here, for next time")
    add("--reranker", type=Path, metavar="DIR", help="a BERT cross-encoder's config, tokenizer and weights")
    add("--reranked", type=int, default=100, metavar="N", help="queries to rerank")
    add("--notes", type=int, default=5000, metavar="N", help="for open; scale compares it with ten times it")
    add("--notes-from", type=Path, metavar="DIR", help="for open: copies of these notes, not made-up ones")
    add("--chunks", type=int, default=100_000, metavar="N", help="for query")
    options = parser.parse_args(argv)
    options.parts = options.parts or [part for part in PARTS if part != "quality" or options.scifact]
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part called {', '.join(sorted(unknown))}")
    if "quality" in options.parts and not (options.scifact and any(options.scifact.glob("corpus.jsonl*"))):
        parser.error("the part quality needs --scifact DIR, a folder that holds corpus.jsonl")
    return options


def write_vault(root, notes):
    """Once: a vault that is there is used again."""
    if not root.exists():
        for path, text in notes:
            file = root.with_suffix(".part") / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text, encoding="utf-8")
            os.utime(file, (0, 0))
        root.with_suffix(".part").rename(root)
    return root


@contextmanager
def workspace(root, home=None, embedder=None):
    """With a new home unless given one, and the default embedder unless given one."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict(os.environ, NOTEWRIGHT_HOME=str(home or scratch)),
        Workspace(root) as opened,
    ):
        if embedder:
            opened.models.search_embedder = lambda: embedder
        yield opened


class Timer:
    def __enter__(self):
        self.wall, self.cpu = -time.perf_counter(), -time.process_time()
        return self

    def __exit__(self, *error):
        self.wall, self.cpu = self.wall + time.perf_counter(), self.cpu + time.process_time()

    def __str__(self):
        return f"{self.wall:.2f} s ({self.cpu:.2f} s of CPU)"


def ndcg(ranked, right):
    gain = sum(1 / math.log2(place + 2) for place, each in enumerate(ranked[:10]) if each in right)
    return gain / sum(1 / math.log2(place + 2) for place in range(min(len(right), 10)))


def load_scifact(folder):
    """The documents, and each judged query with the ids of its right documents."""

    def records(pattern):
        file = min(folder.glob(pattern))
        data = file.read_bytes()
        return [
            json.loads(line)
            for line in (gzip.decompress(data) if file.suffix == ".gz" else data).splitlines()
        ]

    right = defaultdict(set)
    for line in min([*folder.glob("qrels*.tsv"), *folder.glob("qrels/*.tsv")]).read_text().splitlines()[1:]:
        query, document, score = line.split("\t")
        if int(score) > 0:
            right[query].add(document)
    queries = [
        (each["text"], right[each["_id"]]) for each in records("queries*.jsonl") if each["_id"] in right
    ]
    return records("corpus.jsonl*"), queries


def notes_of(hits):
    """The documents' ids, each where its best passage stands."""
    return list(dict.fromkeys(hit["title"] for hit in hits))


def quality(options, folder):
    documents, queries = load_scifact(options.scifact)
    ids, texts = [d["_id"] for d in documents], [f"{d['title']} {d['text']}" for d in documents]
    embedder, kept, ranked = runtimes.embedder(), folder / "whole-documents.npy", {}

    with closing(apsw.Connection(":memory:")) as plain:
        plain.execute("CREATE VIRTUAL TABLE d USING fts5(text, tokenize='porter unicode61')")
        plain.executemany("INSERT INTO d (rowid, text) VALUES (?, ?)", enumerate(texts))
        matches = (" OR ".join(f'"{word}"' for word in re.findall(r"\w+", text)) for text, _ in queries)
        best = "SELECT rowid FROM d WHERE d MATCH ? ORDER BY rank LIMIT 10"
        ranked["BM25"] = [[ids[row] for (row,) in plain.execute(best, (match,))] for match in matches]
    if not kept.exists():
        np.save(kept, embedder.embed(texts))
    cosines = embedder.embed([text for text, _ in queries]) @ np.load(kept).T
    ranked["embeddings"] = [[ids[row] for row in np.argsort(-each)[:10]] for each in cosines]

    notes = ((f"{d['_id']}.md", f"# {d['title']}\n\n{d['text']}\n") for d in documents)
    with workspace(write_vault(folder / "scifact", notes), folder / "scifact-home") as opened:
        opened.index.refresh()
        opened.index.start()
        hits = [opened.search(text, 40) for text, _ in queries]
    ranked["Notewright"] = list(map(notes_of, hits))

    def score(lists, step=slice(None)):
        return statistics.mean(ndcg(each, right) for each, (_, right) in list(zip(lists, queries))[step])  # noqa: B905

    # The weights in ranking.py were chosen on the odd queries of SciFact's training split.
    for name, step in (("all", slice(None)), ("even", slice(1, None, 2))):
        scores = {side: score(lists, step) for side, lists in ranked.items()}
        lead = scores["Notewright"] - max(scores["BM25"], scores["embeddings"])
        figures = ", ".join(f"{side} {value:.3f}" for side, value in scores.items())
        yield f"nDCG@10, {name} {len(queries[step])} queries", f"{figures}: {lead:+.3f}", lead >= 0.03
    if options.reranker:
        rerank, whole = reranker(options.reranker), dict(zip(ids, texts, strict=True))
        sample = list(zip(queries, ranked["Notewright"], strict=True))[: options.reranked]
        with Timer() as timer:
            scores = [{each: rerank(text, whole[each]) for each in best[:10]} for (text, _), best in sample]
        after = score([sorted(each, key=each.get, reverse=True) for each in scores])
        before = score([best for _, best in sample])
        cost = f"{timer.cpu / len(sample):.2f} s of CPU a query"
        yield (
            f"The best 10 notes reranked, {len(sample)} queries",
            f"{before:.3f} to {after:.3f}, {cost}",
            None,
        )


def reranker(folder):
    import tokenizers

    tokenizer = tokenizers.Tokenizer.from_file(folder / "tokenizer.json")
    tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(384)
    tokenizer, bert = tokenizer.compile(), Bert(folder)

    def rerank(query, text):
        pair = tokenizer.encode((query, text))
        first = bert.encode(pair.ids, pair.type_ids)[0]
        return float(bert.dense("classifier", np.tanh(bert.dense("pooler.dense", first)))[0])

    return rerank


class Writer:
    """Made-up notes. Their 50,000 words are as unevenly used as a language's are (Zipf's law)."""

    def __init__(self):
        self.random = random.Random(1)
        syllables = [a + b for a in "bcdfghklmnprstvw" for b in "aeiou"]
        self.vocabulary = ["the", "of", "and", "to", "a", "in", "is", "that", "for", "it", "with", "on", "as"]
        self.vocabulary += ["".join(self.random.choices(syllables, k=2 + n % 3)) for n in range(50_000)]
        self.weights = list(accumulate(1 / (rank + 2.7) for rank in range(len(self.vocabulary))))

    def words(self, least, most):
        count = self.random.randint(least, most)
        return " ".join(self.random.choices(self.vocabulary, cum_weights=self.weights, k=count))

    def block(self):
        kind, lines = self.random.random(), range(self.random.randint(2, 5))
        if kind < 0.6:
            marks = [self.random.choice(["{}", "{}", "{}", "**{}**", "[[{}]]", "`{}`"]) for _ in lines]
            return " ".join(
                f"{self.words(5, 14).capitalize()} {mark.format(self.words(1, 2))}." for mark in marks
            )
        if kind < 0.85:
            return "\n".join(f"- {self.words(3, 10)}" for _ in lines)
        if kind < 0.95:
            return "\n".join(f"- [ ] {self.words(3, 7)} 📅 2026-03-1{line}" for line in lines)
        return "```\n" + "\n".join(self.words(2, 6) for _ in lines) + "\n```"

    def notes(self, count):
        for number in range(count):
            parts = [f"---\ntags: [t{number % 10}]\n---"] if number % 3 == 0 else []
            for section in range(self.random.randint(1, 4)):
                parts.append(f"{'##' if section else '#'} {self.words(1, 4)}")
                parts += [self.block() for _ in range(self.random.randint(1, 4))]
            path = f"{'Small' if number % 20 == 0 else 'Large'}/{number % 47}/{self.words(1, 3)} {number}.md"
            yield path, "\n\n".join(parts) + "\n"


class Synthetic:
    """A vector at random for each text."""

    name = "synthetic"

    def embed(self, texts):
        rows = [
            np.random.default_rng(zlib.crc32(t.encode())).standard_normal(WIDTH, np.float32) for t in texts
        ]
        return np.array([row / np.linalg.norm(row) for row in rows])


def made_up(folder, count):
    return write_vault(folder / f"notes-{count}", Writer().notes(count))


def apart(function, *arguments):
    """In a new process, so that nothing is cached and its memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _open(root):
    with Timer() as timer, workspace(root) as opened:
        opened.index.refresh(embed=False)
        found = opened.search("the", 5), opened.call("tasks.list", {})
    assert found[0]
    return timer


def _parse(root):
    texts = [file.read_text(encoding="utf-8") for file in root.rglob("*.md")]
    from markdown_it import MarkdownIt

    parser = MarkdownIt()
    with Timer() as timer:
        for text in texts:
            parser.parse(text)
    return timer


def first_open(options, folder):
    root = made_up(folder, options.notes)
    if options.notes_from:
        files = sorted(options.notes_from.rglob("*.md"))
        copies = ((n // len(files), n, files[n % len(files)]) for n in range(options.notes))
        notes = ((f"{copy}/{file.stem} {n}.md", file.read_text(encoding="utf-8")) for copy, n, file in copies)
        root = write_vault(folder / f"{options.notes_from.name}-{options.notes}", notes)
    rounds = [(apart(_open, root), apart(_parse, root)) for _ in range(3)]
    ours, theirs = (min(timers, key=lambda timer: timer.wall) for timers in zip(*rounds, strict=True))
    figures = f"{ours}; markdown-it-py {theirs}"
    yield f"First open of {options.notes:,} notes, best of 3", figures, ours.wall <= theirs.wall


def changes(options, folder):
    real, texts, writer = runtimes.embedder(), [], Writer()
    counting = mock.Mock(embed=lambda batch: texts.extend(batch) or real.embed(batch))
    counting.name = real.name

    def embedded():
        texts.clear()
        with workspace(root, Path(scratch, "home"), counting) as opened:
            opened.index.refresh()
        return list(texts)

    with tempfile.TemporaryDirectory() as scratch:
        paragraphs = [f"Mark{n} {writer.words(5, 60)}." for n in range(12)]
        root = write_vault(Path(scratch, "vault"), [*writer.notes(20), ("Plan.md", "\n\n".join(paragraphs))])
        first, reopened = embedded(), embedded()
        note = (root / "Plan.md").rename(root / "Large" / "Another title.md")
        renamed = embedded()
        note.write_text(note.read_text().replace("Mark3 ", "Mark3 with a few more words "))
        edited = embedded()
    met = not reopened and not renamed and len(edited) == 1 and "Mark3 " in edited[0]
    figures = f"{len(reopened)}; {len(renamed)}; {len(edited)}, after {len(first)} at first"
    yield "Texts embedded on reopening; renaming; editing a paragraph", figures, met


def query(options, folder):
    real, writer = runtimes.embedder(), Writer()
    root = made_up(folder, options.chunks * 10 // 65)
    with workspace(root, folder / f"query-home-{options.chunks}", Synthetic()) as opened:
        chunks = opened.index.refresh()["chunks"]
        # Queries pay for the real embedder.
        opened.models.search_embedder().embed = real.embed
        opened.index.start()
        cases = {
            "whole vault": ("", Grant()),
            "a folder with 95% of it": ("", Grant(folder="Large")),
            "a folder with 5%": ("", Grant(folder="Small")),
            "a tag": (" tag:t3", Grant()),
        }
        for _ in range(20):
            opened.search(writer.words(2, 10))
        for name, (suffix, grant) in cases.items():
            timers = []
            for _ in range(100):
                with Timer() as timer:
                    opened.index.search(writer.words(2, 10) + suffix, 10, grant)
                timers.append(timer)
            wall, cpu = (
                np.percentile([getattr(t, key) for t in timers], 95) * 1000 for key in ("wall", "cpu")
            )
            yield f"Query p95, {chunks:,} chunks, {name}", f"{wall:.0f} ms ({cpu:.0f} ms of CPU)", wall <= 150


def _build(root):
    peak, process = 0, psutil.Process()

    def watch(event):
        nonlocal peak
        peak = max(peak, process.memory_info().rss)

    with workspace(root, embedder=Synthetic()) as opened:
        with Timer() as timer:
            opened.index.refresh(emit=watch)
        opened.models.search_embedder().embed = runtimes.embedder().embed
        watch((opened.search("the"), opened.call("tasks.list", {})))
    return timer, peak


def scale(options, folder):
    counts = options.notes, options.notes * 10
    (small, _), (large, peak) = (apart(_build, made_up(folder, count)) for count in counts)
    times = large.wall / small.wall
    figures = f"{large} against {small}: {times:.1f}× ({large.cpu / small.cpu:.1f}× the CPU)"
    yield f"Indexing {counts[1]:,} notes against {counts[0]:,}", figures, times <= 12
    yield "Peak memory, with the embedder, a search and all tasks", f"{peak / 1e6:.0f} MB", peak < 1e9


def main(argv=None):
    options = parse_options(argv)
    measures = dict(zip(PARTS, (quality, first_open, changes, query, scale), strict=True))
    print("| Measure | Result | Target |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for part in options.parts:
            for name, figures, met in measures[part](options, folder):
                print(
                    f"| {name} | {figures} | {'' if met is None else 'met' if met else 'MISSED'} |",
                    flush=True,
                )


if __name__ == "__main__":
    sys.exit(main())
