"""How often the ranking finds the note that a real commit cites, beside plain BM25.

uv run python -m tests.benchmarks.task_to_note CLONES [SET...] [--half older|newer]
"""

import argparse
import os
import posixpath
import random
import shutil
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from tests.benchmarks import citing_commits
from tests.benchmarks.link_recovery import TOP, plain_bm25, ratio
from tests.support.world import World
from vault_council._git.rules.scope import literal_glob
from vault_council._knowledge.commands import rankings
from vault_council._outdated.rules.grammars import grammar_of
from vault_council._ranking.rules.combine import combined
from vault_council._ranking.rules.places import MAX_PLACES
from vault_council._snapshot.command_session import open_session
from vault_kit.edit import new_note

BM25, PLAIN, OURS = "Plain BM25", "Search with no scope", "Ranking"
LEFT_OUT = {
    "without history": {"same_files": {}, "same_words": {}, "recent": {}},
    "without recency": {"recent": {}},
    "without the scope's words": {"scope_words": {}},
    "without named code": {"named": {}},
}
EMBEDDING_WEIGHT = 0.7  # fitted on the older halves
DRAWS = 2000


def scope_of(commit, style):
    """The files that the commit changed, or with "folders" the folders that they are in."""
    if style == "files":
        return [literal_glob(file) for file in commit.files[:MAX_PLACES]]
    globs = (
        f"{literal_glob(folder)}/**" if (folder := posixpath.dirname(file)) else literal_glob(file)
        for file in commit.files
    )
    return list(dict.fromkeys(globs))[:MAX_PLACES]


def check_out(clone, commit, scope, repo):
    """Gives the project's repo the scope's files as they were before the commit."""
    for child in repo.iterdir():
        if child.is_dir() and child.name != ".git":
            shutil.rmtree(child)
        elif child.is_file():
            child.unlink()
    if not (scope and commit.parent):
        return
    places = [glob.removesuffix("/**").strip("/") for glob in scope]
    listed = citing_commits.git(clone, "ls-tree", "-rz", "--name-only", commit.parent, *places)
    files = list(filter(None, listed.split("\0")))
    for file in files:  # only source code is read, so the others need only their names
        (repo / file).parent.mkdir(parents=True, exist_ok=True)
        (repo / file).touch()
    if sources := list(filter(grammar_of, files)):
        command = ["git", "--literal-pathspecs", "-C", clone, "archive", commit.parent, *sources]
        archive = subprocess.run(command, capture_output=True, check=True).stdout
        subprocess.run(["tar", "-xC", repo], input=archive, check=True)


def add_task(world, number, commit, scope):
    """Writes the commit as a task note that links what it cited."""
    links = " ".join(f"[[Notes/{name.removesuffix('.md')}]]" for name in sorted(commit.cited))
    properties = {"id": f"T-{number:03}", "status": "draft", "scope": scope or None}
    text = commit.text.replace("[", " ").replace("%%", " ")  # it links nothing else
    world.note(f"Council/app/Tasks/{number}.md").write(new_note(properties, f"{links}\n{text}\n"))


@lru_cache(maxsize=1)
def bm25_of(notes):
    return plain_bm25({note.name: note.text for note in notes})


def best(scores):
    return sorted(scores, key=lambda path: (-scores[path], path))[:TOP]


def answers(session, commit, scope, notes, embeddings):
    """The top notes by each method. Ours is what `council search --scope` would show."""
    (ranking,) = rankings(session, commit.text, scope, "app", "local-only")
    found = {
        BM25: bm25_of(tuple(notes))(commit.text),
        PLAIN: best(ranking.matches.scores),
        OURS: [hit.path for hit in ranking.hits(TOP)],
    }
    for name, emptied in LEFT_OUT.items():
        found[name] = best(combined(replace(ranking.signals, **emptied)))
    if embeddings:
        scores = defaultdict(float, ranking.scores)
        for name, likeness in embeddings.likeness(commit.text, notes).items():
            scores[f"Notes/{name}"] += EMBEDDING_WEIGHT * likeness**2
        found["with embeddings"] = best(scores)
    return {method: set(map(posixpath.basename, paths)) for method, paths in found.items()}


def trials(chosen, options, folder, embeddings):
    """Replays a set in time order. For each commit of the half: which methods succeeded."""
    notes, commits = citing_commits.read(chosen, options.clones)
    middle, clone = len(commits) // 2, citing_commits.clone_of(options.clones, chosen.code)
    asked = range(middle) if options.half == "older" else range(middle, len(commits))
    print(f"{len(notes)} notes, {len(commits)} commits, {len(asked)} in the {options.half} half")
    world, written = World(folder), []
    world.configure(knowledge=["Notes"])
    unwritten = sorted(notes, key=lambda note: -note.time)
    with open_session(world.home) as session:
        for number, commit in enumerate(commits[: asked.stop]):
            while unwritten and unwritten[-1].time < commit.time:
                written.append(unwritten.pop())
                world.note(f"Notes/{written[-1].name}").write(written[-1].text)
            scope = scope_of(commit, options.scope)
            if number in asked:
                check_out(clone, commit, scope, world.repo)
                found = answers(session, commit, scope, written, embeddings)
                yield {method: bool(names & commit.cited) for method, names in found.items()}
            add_task(world, number + 1, commit, scope)


def interval(results, baseline, method):
    """The ratio of two methods' successes, with its 95% interval by a paired bootstrap."""
    pairs = [(each[baseline], each[method]) for each in results]
    draw = random.Random(0).choices
    ratios = sorted(ratio(draw(pairs, k=len(pairs))) for _ in range(DRAWS))
    return f"{ratio(pairs):.2f} ({ratios[DRAWS // 40]:.2f} to {ratios[-1 - DRAWS // 40]:.2f})"


def report(results):
    for method in results[0]:
        share = sum(each[method] for each in results) / len(results)
        baseline = BM25 if method in (BM25, PLAIN, OURS) else OURS
        against = f"{interval(results, baseline, method)} x {baseline}" if method != BM25 else ""
        print(f"  {method:28}{share:.2f}  {against}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, help="a folder with a clone at each OWNER/NAME")
    parser.add_argument("sets", nargs="*", help=f"of {', '.join(citing_commits.SETS)}; else all")
    parser.add_argument("--half", choices=["older", "newer"], default="newer")
    parser.add_argument("--scope", choices=["files", "folders"], default="files")
    parser.add_argument("--embeddings", type=Path, help="try them too, with this file as a cache")
    options = parser.parse_intermixed_args()
    if unknown := set(options.sets) - citing_commits.SETS.keys():
        parser.error(f"there is no set {', '.join(sorted(unknown))}")
    embeddings = None
    if options.embeddings:
        from tests.benchmarks.embeddings import Embeddings

        embeddings = Embeddings(options.embeddings)
    everything = []
    for name in options.sets or citing_commits.SETS:
        print(f"{name}: ", end="")
        with tempfile.TemporaryDirectory() as folder:
            os.environ["COUNCIL_HOME"] = f"{folder}/state"
            results = list(trials(citing_commits.SETS[name], options, Path(folder), embeddings))
        report(results)
        everything += results
    print(f"All of these: {len(everything)} commits")
    report(everything)


if __name__ == "__main__":
    main()
