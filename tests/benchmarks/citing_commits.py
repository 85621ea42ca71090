"""Reads the sets of the task-to-note benchmark: numbered notes, and the commits that cite them."""

import posixpath
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

TRAILER = re.compile(r"^[\w-]+-by: .*$|^Pull-Request: .*$", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Set:
    """`notes` and `code` are each a repository on GitHub and a commit of it."""

    notes: tuple[str, str]
    code: tuple[str, str]
    note_path: str  # a regular expression, whose group is the note's number
    citation: str  # likewise
    notes_are_tasks: bool = False  # the notes cite each other, and commits name their own task


FULLSEND, BACKLOG = ("fullsend-ai/fullsend", "00443938"), ("MrLesk/Backlog.md", "6286bf97")
SETS = {
    "nostr": Set(
        ("nostr-protocol/nips", "db5fe3de"),
        ("rust-nostr/nostr", "9df86d40"),
        r"([0-9A-F]{2})\.md",
        r"nips?[-_ ]?(\d[0-9a-f]?|[a-f]\d)(?![0-9a-z])",
    ),
    "fullsend": Set(FULLSEND, FULLSEND, r"docs/ADRs/(\d{4})-.*\.md", r"ADRs?[-_ /]?(\d+)"),
    "backlog": Set(
        BACKLOG,
        BACKLOG,
        r"\.?backlog/(?:tasks|completed|archive/tasks)/(?:task|back)-([\d.]*\d) - .*\.md",
        r"\b(?:task|back)[- ](\d+(?:\.\d+)*)",
        notes_are_tasks=True,
    ),
    "matrix": Set(
        ("matrix-org/matrix-spec-proposals", "82e31770"),
        ("ruma/ruma", "0908aaa9"),
        r"proposals/(\d+)-[^/]*\.md",
        r"MSC[-_ ]?(\d+)",
    ),
    "ethereum": Set(
        ("ethereum/EIPs", "f767a1e8"),
        ("bluealloy/revm", "17a323da"),
        r"EIPS/eip-(\d+)\.md",
        r"EIP[-_ ]?(\d+)",
    ),
    "bitcoin": Set(
        ("bitcoin/bips", "7fe0b034"),
        ("rust-bitcoin/rust-bitcoin", "42226547"),
        r"bip-(\d+)\.(?:md|mediawiki)",
        r"BIP[-_ ]?(\d+)",
    ),
}


@dataclass(frozen=True)
class Note:
    name: str  # of its file, ending in .md
    text: str
    time: int  # when its number first appeared


@dataclass(frozen=True)
class Commit:
    parent: str  # the code as it was before
    time: int
    text: str  # without its citations
    files: tuple[str, ...]
    cited: frozenset[str] = frozenset()  # the names of notes that are older than it


def git(repo, *arguments):
    command = ["git", "-C", repo, "-c", "core.quotePath=false", *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout.decode(errors="replace")


def clone_of(clones: Path, source):
    """The clone of OWNER/NAME is the folder OWNER/NAME in `clones`."""
    return clones / source[0]


def number(text):
    return ".".join(part.lstrip("0") or "0" for part in text.upper().split("."))


def log(clones, source, *options):
    """The commits other than merges, oldest first."""
    shown = "--format=%x01%P%x02%at%x02%B%x02"
    flags = "--no-merges", "--no-renames", "--name-only", *options
    found = []
    for each in git(clone_of(clones, source), "log", shown, *flags, source[1]).split("\1")[1:]:
        parent, time, message, files = each.split("\2")
        names = tuple(filter(None, files.split("\n")))
        found.append(Commit(parent, int(time), TRAILER.sub("", message).strip(), names))
    return sorted(found, key=lambda commit: commit.time)


def notes_of(chosen, clones):
    """The notes by number, with their text as it is at the set's commit."""
    repo, born = clone_of(clones, chosen.notes), {}
    for commit in log(clones, chosen.notes, "--diff-filter=A"):
        for path in commit.files:
            if named := re.fullmatch(chosen.note_path, path):
                born.setdefault(number(named[1]), commit.time)
    notes = {}
    for path in git(repo, "ls-tree", "-r", "-z", "--name-only", chosen.notes[1]).split("\0"):
        if (named := re.fullmatch(chosen.note_path, path)) and number(named[1]) in born:
            name = posixpath.splitext(posixpath.basename(path))[0] + ".md"
            text = git(repo, "show", f"{chosen.notes[1]}:{path}")
            notes[number(named[1])] = Note(name, text, born[number(named[1])])
    return notes


def tasks_as_commits(chosen, notes, commits):
    """Each task note, with the code that the commits named after it changed."""
    files, parents = {}, {}
    for commit in commits:
        if named := re.match(chosen.citation, commit.text, re.IGNORECASE):
            code = (path for path in commit.files if not re.match(r"\.?backlog/", path))
            files.setdefault(number(named[1]), set()).update(code)
            parents.setdefault(number(named[1]), commit.parent)
    for key, note in sorted(notes.items(), key=lambda item: item[1].time):
        title, body = note.name.partition(" - ")[2][:-3], note.text.split("\n---\n", 1)[-1]
        changed = tuple(sorted(files.get(key, ())))
        yield Commit(parents.get(key, ""), note.time, f"{title}\n{body}", changed)


def read(chosen, clones):
    """Returns the notes, and the commits that cite an older note, oldest first."""
    notes, commits = notes_of(chosen, clones), log(clones, chosen.code)
    if chosen.notes_are_tasks:
        commits = tasks_as_commits(chosen, notes, commits)
    elif chosen.code == chosen.notes:  # a commit that edits a note has no need to find it
        commits = [
            c for c in commits if not any(re.fullmatch(chosen.note_path, f) for f in c.files)
        ]
    citation, citing, seen = re.compile(chosen.citation, re.IGNORECASE), [], set()
    for commit in commits:
        named = (notes.get(number(each)) for each in citation.findall(commit.text))
        cited = frozenset(note.name for note in named if note and note.time < commit.time)
        text = citation.sub(" ", commit.text)
        if cited and re.search(r"\w", text) and commit.text not in seen:
            seen.add(commit.text)  # a cherry-pick would find its own earlier copy
            citing.append(Commit(commit.parent, commit.time, text, commit.files, cited))
    return list(notes.values()), citing
