"""How many of a held-out note's links search finds again, beside plain BM25.

uv run python -m tests.benchmarks.link_recovery VAULT [--half tuning|report] [--seed N]
"""

import argparse
import math
import random
import re
import shutil
import sqlite3
import statistics
import tempfile
import time
from pathlib import Path

from vault_kit._search_rank import WEAK
from vault_kit.body import Body
from vault_kit.index import Index
from vault_kit.links import link_targets_in, title_of
from vault_kit.search import Search

TOP = 5
QUERY_CHARACTERS = 1500
MAX_QUERIES = 300
LINK = re.compile(r"!?\[\[.*?\]\]|!?\[[^\[\]\n]*\]\([^\n]*?\)")


def indexed(vault, database):
    index = Index(vault, database)
    index.rescan()
    return index


def question(index, path, body):
    """A note's opening without its links, labels and all; and the notes that it links."""
    targets = Body(body).links() + link_targets_in(index.entries[path].properties_json)
    truth = {index.links.resolve(target, path) for target in targets} - {None, path}
    return LINK.sub(" ", body)[:QUERY_CHARACTERS], truth


def folds(index, bodies, half, seed):
    """Questions by path, a tenth of the vault at a time. No note is asked in both halves."""
    paths = sorted(bodies)
    random.Random(seed).shuffle(paths)
    asked = []
    for path in paths[half == "report" :: 2]:
        text, truth = question(index, path, bodies[path])
        if truth and re.search(r"\w", text) and len(asked) < MAX_QUERIES:
            asked.append((path, (text, truth)))
    size = max(1, len(paths) // 10)
    return [dict(asked[start : start + size]) for start in range(0, len(asked), size)]


def vault_of(paths, vault, folder):
    """A copy with only these notes, so that the others are in no index and no graph."""
    for path in paths:
        (folder / "vault" / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(vault / path, folder / "vault" / path)
    return indexed(folder / "vault", folder / "index.sqlite")


def plain_bm25(bodies):
    table = sqlite3.connect(":memory:")
    table.execute("CREATE VIRTUAL TABLE t USING fts5(path UNINDEXED, title, body, tokenize=porter)")
    rows = ((path, title_of(path), body) for path, body in bodies.items())
    table.executemany("INSERT INTO t VALUES (?, ?, ?)", rows)

    def find(text):
        words = " OR ".join(f'"{word}"' for word in sorted(set(re.findall(r"\w+", text.lower()))))
        query = "SELECT path FROM t WHERE t MATCH ? ORDER BY rank LIMIT ?"
        return [path for (path,) in table.execute(query, (words, TOP))]

    return find


def trials(vault, half, seed, folder):
    """For each question: the truth, BM25's paths, our hits, and our CPU seconds."""
    whole = indexed(vault, folder / "whole.sqlite")
    readable = sorted(path for path, entry in whole.entries.items() if not entry.error)
    bodies = {path: Body(whole.read(path).body).without_comments() for path in readable}
    print(f"{len(bodies)} readable notes")
    for number, held_out in enumerate(folds(whole, bodies, half, seed)):
        kept = {path: body for path, body in bodies.items() if path not in held_out}
        index = vault_of(kept, vault, folder / str(number))
        search, bm25 = Search(index, folder / f"{number}.sqlite"), plain_bm25(kept)
        search.find("", kept)
        for text, truth in held_out.values():
            if truth & kept.keys():
                began = time.process_time()
                hits = search.find(text, kept, TOP)
                seconds = time.process_time() - began
                yield truth, bm25(text), hits, seconds


def ratio(pairs):
    plain, ours = map(sum, zip(*pairs, strict=True))
    return ours / plain if plain else math.inf


def report(results, seed):
    pairs = [
        (len(truth.intersection(plain)), sum(hit.path in truth for hit in hits))
        for truth, plain, hits, _ in results
    ]
    draw = random.Random(seed).choices
    ratios = sorted(ratio(draw(pairs, k=len(pairs))) for _ in range(2000))
    plain, ours = map(statistics.mean, zip(*pairs, strict=True))
    print(f"{len(pairs)} queries; linked in the top {TOP}: BM25 {plain:.2f}, search {ours:.2f}")
    if plain:
        print(f"ratio {ratio(pairs):.2f} (95% bootstrap: {ratios[50]:.2f} to {ratios[-51]:.2f})")
    weak = [hit.path in truth for truth, _, hits, _ in results for hit in hits if hit.score < WEAK]
    print(f"{len(weak)} hits scored under {WEAK}, of which {sum(weak)} were linked")
    print(f"median search: {statistics.median(result[-1] for result in results) * 1000:.1f} ms CPU")


def cpu_ms(work):
    began = time.process_time()
    work()
    return (time.process_time() - began) * 1000


def costs(vault, folder):
    index = indexed(vault, folder / "whole.sqlite")
    paths = [path for path, entry in index.entries.items() if not entry.error]
    search = Search(index, folder / "costs.sqlite")
    floor = cpu_ms(lambda: plain_bm25({path: index.read(path).body for path in paths}))
    first, *later = (cpu_ms(lambda: search.find("", paths)) for _ in range(10))
    print(f"first indexing: {first:.0f} ms CPU; reading and a bare insert in memory: {floor:.0f}")
    print(f"finding that nothing changed: {statistics.median(later):.1f} ms CPU")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vault", type=Path)
    parser.add_argument("--half", choices=["tuning", "report"], default="report")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        results = list(trials(options.vault, options.half, options.seed, Path(folder)))
        costs(options.vault, Path(folder))
    if not results:
        parser.error("too few notes in this vault link one another")
    report(results, options.seed)


if __name__ == "__main__":
    main()
