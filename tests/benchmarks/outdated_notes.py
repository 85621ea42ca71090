"""Replays a repo's history, and lists each time that one of its own notes would be flagged.

    uv run python -m tests.benchmarks.outdated_notes REPO NOTES_FOLDER [--commit ID]

Each commit of the main line is checked against the notes as they were just before it, as if they
were in a vault. A flag that the same commit answers, by editing or deleting the note, is counted
apart: the daemon would have cleared that doubt at once. docs/outdated-notes.md has the results.
"""

import argparse
import random
import statistics
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from vault_council._git.command import GitError
from vault_council._git.repository import Repository, repository
from vault_council._outdated.check import CodeChange, check_notes
from vault_council._outdated.git_queries import read_sources
from vault_council._outdated.rules.findings import OutdatedNote
from vault_council._outdated.rules.mentions import names_in

NOT_NOTES = ("readme.md", "index.md", "template.md")


@dataclass(frozen=True)
class Flag:
    commit: str
    note: OutdatedNote
    was_updated: bool  # by the same commit


def notes_at(repo: Repository, commit: str, folder: str) -> dict[str, str]:
    listed = repo.git("ls-tree", "-r", "--name-only", "-z", commit, "--", folder).fields
    paths = [p for p in listed if p.endswith(".md") and not p.lower().endswith(NOT_NOTES)]
    contents = read_sources(repo, ((commit, path) for path in paths))
    return {path: data.decode(errors="replace") for (_, path), data in contents.items()}


def replay(repo: Repository, folder: str, tip: str) -> list[Flag]:
    commits = repo.git("rev-list", "--first-parent", "--reverse", tip).line.split()
    notes, flags, seconds, unreadable = {}, [], [], 0
    named, ever, edited = {}, set(), set()
    for before, after in pairwise(commits):
        touched = set(repo.git("diff-tree", "-r", "-z", "--name-only", before, after).fields)
        if notes:
            began = time.perf_counter()
            try:
                found = check_notes(CodeChange(repo, before, after), notes, notes.__getitem__)
            except GitError:  # a clone may lack large files
                found, unreadable = [], unreadable + 1
            seconds.append(time.perf_counter() - began)
            flags += [Flag(after, each, each.path in touched) for each in found]
            edited |= {path for path in notes if named[path] & touched}
        if any(path.startswith(folder) for path in touched):
            old, notes = notes, notes_at(repo, after, folder)
            named |= {p: names_in(text).paths for p, text in notes.items() if old.get(p) != text}
            ever |= notes.keys()
    left = [each for each in flags if not each.was_updated]
    print(f"Commits: {len(seconds)}, of which git could not read {unreadable}. Notes: {len(ever)}.")
    print(f"Notes that name a file which was later edited: {len(edited)}.")
    print(f"Flags: {len(flags)}, on {len({each.note.path for each in flags})} notes.")
    print(f"Of those, the same commit edited the note in {len(flags) - len(left)}.")
    print(f"The other {len(left)} are on {len({each.note.path for each in left})} notes.")
    print(f"Seconds for a check: median {statistics.median(seconds):.2f}, most {max(seconds):.2f}.")
    return flags


def show(flag: Flag) -> None:
    print(f"\n{flag.commit[:8]} {flag.note.path}{' (edited too)' if flag.was_updated else ''}")
    for line in flag.note.lines:
        gone = line.removal
        print(f"  {gone.kind} {gone.name} in {gone.path} -> {gone.renamed_to or 'nothing'}")
        print(f"    {line.number}: {line.text}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("folder")
    parser.add_argument("--commit", default="HEAD")
    parser.add_argument("--sample", type=int, default=30, help="how many flags to print")
    arguments = parser.parse_args()
    flags = replay(repository(arguments.repo.resolve()), arguments.folder, arguments.commit)
    chosen = random.Random(0).sample(range(len(flags)), min(arguments.sample, len(flags)))
    for place in sorted(chosen):
        show(flags[place])


if __name__ == "__main__":
    main()
