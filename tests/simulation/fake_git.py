"""A commit graph in memory, which answers the git commands that the product runs.

Files only ever change at their ends here, so two different changes to one file conflict.
"""

import hashlib
import os
import re
from dataclasses import dataclass
from difflib import unified_diff
from itertools import takewhile

from vault_council._git.command import GitError, Output

BASE = "refs/heads/main"
FETCHED_BASE = "refs/remotes/origin/main"


class Unsimulated(BaseException):
    """The product asks for something that the simulation has yet to learn."""


@dataclass(frozen=True)
class Commit:
    tree: str
    parents: tuple[str, ...]
    message: str
    history: frozenset[str]  # itself included


class FakeGit:
    def __init__(self, folder):
        self.folder = folder / ".git"
        self.trees, self.commits, self.refs = {}, {}, {}
        self.before_change = lambda: None
        self.on_move = lambda ref, old, new: None
        self.remote = {}  # its branches other than the base, which it shares with `refs`
        self.on_push = lambda ref, commit: None
        self._moves = 0
        self._indexes = {}  # the files in each temporary index

    def add_tree(self, files):
        id_ = _id(sorted(files.items()))
        self.trees[id_] = dict(files)
        return id_

    def add_commit(self, tree, parents, message, date=""):
        id_ = _id((tree, tuple(parents), message, date))
        history = frozenset([id_]).union(*(self.commits[each].history for each in parents))
        self.commits[id_] = Commit(tree, tuple(parents), message, history)
        return id_

    def move(self, ref, commit):
        """The product tells that a ref has moved by its file, and by the folder around that."""
        file = f"{self.folder}/{ref}"
        self._moves += 1
        if commit is None:
            if self.refs.pop(ref, None):
                os.remove(file)
            return
        if ref not in self.refs:
            os.makedirs(os.path.dirname(file), exist_ok=True)
        self.refs[ref] = commit
        with open(file, "w") as handle:
            handle.write(f"{commit}\n")
        for path in (file, os.path.dirname(file)):
            os.utime(path, (self._moves, self._moves))

    def tree_of(self, name):
        id_ = self._resolve(name)
        return self.commits[id_].tree if id_ in self.commits else id_

    def files(self, name):
        return self.trees[self.tree_of(name)]

    def run(self, args, stdin=b"", env=None):
        args = list(args)
        while args[0].startswith("-"):
            del args[: 2 if args[0] == "-c" else 1]
        command = getattr(self, f"_git_{args[0].replace('-', '_')}", None)
        self._stdin, self._env = stdin.decode(), env or {}
        answer = command(*args[1:]) if command else None
        if answer is None:
            raise Unsimulated(f"git {' '.join(args)}")
        status, text = answer if isinstance(answer, tuple) else (0, answer)
        return Output(status, text.encode(), "")

    def _resolve(self, name):
        if name.endswith("^{tree}"):
            return self.tree_of(name.removesuffix("^{tree}"))
        if name.endswith("^"):
            return self.commits[self._resolve(name[:-1])].parents[0]
        id_ = self.refs.get(name, name)
        if id_ not in self.commits and id_ not in self.trees:
            raise GitError(f"git says: not a valid object name {name}.")
        return id_

    def _history(self, name):
        return self.commits[self._resolve(name)].history

    def _bases(self, ours, theirs):
        common = self._history(ours) & self._history(theirs)
        older = {parent for each in common for parent in self.commits[each].parents}
        return [each for each in reversed(self.commits) if each in common - older]

    def merge(self, ours, theirs):
        base, *more = self._bases(ours, theirs)
        for other in more:
            base = self.add_commit(self.merge(base, other)[0], [base, other], "Virtual")
        old, left, right = map(self.files, (base, ours, theirs))
        files, conflicts = {}, []
        for path in sorted({*old, *left, *right}):
            was, one, other = (each.get(path) for each in (old, left, right))
            if was not in (one, other) and one != other:
                conflicts.append(path)
                one, other = (one or "").splitlines(True), (other or "").splitlines(True)
                shared = [
                    a for a, _ in takewhile(lambda p: p[0] == p[1], zip(one, other, strict=False))
                ]
                one, other = ("".join(each[len(shared) :]) for each in (one, other))
                marked = f"<<<<<<< {ours}\n{one}=======\n{other}>>>>>>> {theirs}\n"
                files[path] = "".join(shared) + marked
            elif (text := other if one == was else one) is not None:
                files[path] = text
        return self.add_tree(files), conflicts

    def _git_rev_parse(self, *args):
        known = {"--git-common-dir": str(self.folder), "--show-object-format": "sha1"}
        return known.get(args[-1]) or "\n".join(map(self._resolve, args))

    def _git_rev_list(self, *args):
        options, names = _split(args)
        if "timestamp" in options and "first-parent" in options:
            return self._dated_first_parents(names[0])
        old, _, new = names[0].rpartition("..")
        found = self._history(new)
        for each in filter(None, [old, *(name[1:] for name in names[1:])]):
            found -= self._history(each)
        if "grep" in options:
            pattern = re.compile(options["grep"], re.MULTILINE)
            found = {each for each in found if pattern.search(self.commits[each].message)}
        rows = [
            " ".join([id_, *commit.parents * ("parents" in options)]) + "\n"
            for id_, commit in reversed(self.commits.items())
            if id_ in found and ("no-merges" if commit.parents[1:] else "merges") not in options
        ]
        return "".join(rows[: int(options.get("max-count", len(rows)))])

    def _dated_first_parents(self, name):
        """Commits have no dates here, so each is as old as can be."""
        line = [self._resolve(name)]
        while parents := self.commits[line[-1]].parents:
            line.append(parents[0])
        return "".join(f"0 {each}\n" for each in line)

    def _git_log(self, *args):
        if "--format=%h %as %an: %s" in args:
            ids = self._git_rev_list(args[-1]).split()
            subjects = (self.commits[each].message.partition("\n")[0] for each in ids)
            return "".join(f"0000000 2027-01-15 someone: {each}\n" for each in subjects)
        if any(each.startswith("--format=%T %(trailers:key=Council-Commit") for each in args):
            commit = self.commits[args[-1]]
            named = re.findall(r"^Council-Commit: (.*)$", commit.message, re.MULTILINE)
            return " ".join([commit.tree, *named])
        if "--format=%(trailers:key=Council-Commit,valueonly)" in args:
            messages = (self.commits[each].message for each in self._git_rev_list(args[-1]).split())
            return "\n".join(re.findall(r"^Council-Commit: (.*)$", "\n".join(messages), re.M))
        if "--patch" not in args or "--format=" not in args:
            return None
        commits = self._git_rev_list("--no-merges", args[-1]).split()
        return "".join(self._git_diff_tree("--patch", f"{each}^", each) for each in commits)

    def _git_ls_remote(self, remote, ref):
        return f"{self.remote[ref]}\t{ref}\n" if ref in self.remote else ""

    def _git_fetch(self, *args):
        source, _, target = args[-1].removeprefix("+").partition(":")
        commit = self.refs[BASE] if source == BASE else self.remote.get(source)
        if commit is None:
            return 128, ""
        if self.refs.get(target) != commit:
            self.before_change()
            self.move(target, commit)
        return ""

    def _git_push(self, *args):
        commit, _, ref = args[-1].partition(":")
        self.before_change()
        if ref in self.remote and self.remote[ref] not in self._history(commit):
            return 1, ""
        self.remote[ref] = commit
        self.on_push(ref, commit)
        return ""

    def _git_config(self, *args):
        return 1, ""

    def _git_var(self, name):
        return "someone"

    def _git_worktree(self, *args):
        return "" if args[0] == "list" else None

    def _git_show_ref(self, *args):
        return f"{self.refs[args[-1]]}\n" if args[-1] in self.refs else (128, "")

    def _git_for_each_ref(self, *args):
        options, prefixes = _split(args)
        if options.keys() - {"format", "merged", "points-at"}:
            return None
        within = self._history(options["merged"]) if "merged" in options else self.commits
        within = [options["points-at"]] if "points-at" in options else within
        return "".join(
            options["format"].replace("%(objectname)", commit).replace("%(refname)", ref) + "\n"
            for ref, commit in sorted(self.refs.items())
            if commit in within and any(f"{ref}/".startswith(f"{p.rstrip('/')}/") for p in prefixes)
        )

    def _git_update_ref(self, *args):
        args = args[2:] if args[0] == "-m" else args
        ref, new, *old = (args[1], None, *args[2:]) if args[0] == "-d" else args
        if ref.startswith("-"):
            return None
        self.before_change()
        was = self.refs.get(ref)
        if old and (was or "") != old[0]:
            return 128, ""
        self.move(ref, new := new and self._resolve(new))
        self.on_move(ref, was, new)
        return ""

    def _git_read_tree(self, name):
        self._indexes[self._env["GIT_INDEX_FILE"]] = dict(self.files(name))
        return ""

    def _git_update_index(self, *args):
        if "--index-info" not in args:
            return None
        files = self._indexes[self._env["GIT_INDEX_FILE"]]
        texts = {_id(text): text for tree in self.trees.values() for text in tree.values()}
        for row in self._stdin.split("\0")[:-1]:
            mode, blob, path = row.split(maxsplit=2)
            if int(mode):
                files[path] = texts[blob]
            else:
                del files[path]
        return ""

    def _git_write_tree(self):
        return self.add_tree(self._indexes.pop(self._env["GIT_INDEX_FILE"]))

    def _git_commit_tree(self, tree, *args):
        parents = [self._resolve(args[n + 1]) for n, each in enumerate(args) if each == "-p"]
        date = self._env.get("GIT_COMMITTER_DATE")
        return self.add_commit(self.tree_of(tree), list(dict.fromkeys(parents)), self._stdin, date)

    def _git_merge_base(self, *args):
        if args[0] == "--is-ancestor":
            return int(self._resolve(args[1]) not in self._history(args[2])), ""
        bases = self._bases(*args)
        return f"{bases[0]}\n" if bases else (1, "")

    def _git_merge_tree(self, *args):
        tree, conflicts = self.merge(*args[-2:])
        return int(bool(conflicts)), "".join(f"{each}\0" for each in (tree, *conflicts))

    def _git_ls_tree(self, *args):
        tree, *paths = _split(args)[1]
        return "".join(f"{p}\0" for p in sorted(self.files(tree)) if p in paths or not paths)

    def _git_cat_file(self, option, name):
        if option == "-e":
            return int(name not in self.commits), ""
        commit, _, path = name.partition(":")
        if (text := self.files(commit).get(path)) is None:
            return 128, ""
        return {"-s": str(len(text)), "blob": text}.get(option)

    def _git_diff_tree(self, *args):
        options, (before, after, *_) = _split(args)
        old, new, rows = self.files(before), self.files(after), []
        for path in sorted(p for p in {*old, *new} if old.get(p) != new.get(p)):
            sides = (each.get(path, "").splitlines(True) for each in (old, new))
            diff = list(unified_diff(*sides, f"a/{path}", f"b/{path}"))
            status = "A" if path not in old else "M" if path in new else "D"
            if "numstat" in options:
                added, removed = (sum(line[0] == sign for line in diff[2:]) for sign in "+-")
                rows.append(f"{added}\t{removed}\t{path}\0")
            elif "patch" in options:
                rows += [f"diff --git a/{path} b/{path}\n", *diff]
            elif "raw" in options:
                modes = ("100644" if path in each else "000000" for each in (old, new))
                blobs = (_id(each.get(path)) for each in (old, new))
                rows.append(f":{' '.join([*modes, *blobs, status])}\0{path}\0")
            elif "name-only" in options:
                rows.append(f"{path}\0")
            elif "name-status" in options:
                rows.append(f"{status}\0{path}\0")
            else:
                return None
        return "".join(rows)


def _split(args):
    options = (each[2:].partition("=") for each in args if each.startswith("--"))
    return {name: value for name, _, value in options}, [a for a in args if a[:1] != "-"]


def _id(content):
    return hashlib.sha1(repr(content).encode()).hexdigest()
