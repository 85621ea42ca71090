"""Stores changed files as `git add` would in the person's checkout: line endings and filters.

Git runs here with the person's settings, in a folder that holds nothing but the base's
`.gitattributes` files. Each file reaches its filter through standard input, so no filter can load
anything that a job wrote.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from vault_council._git.command import Git, GitError, nul_separated
from vault_council._git.repository import Repository
from vault_council._git.rules.change_filter import Change
from vault_council._git.rules.stored_form import ATTRIBUTES, Attributes, Form, form_of, is_essential
from vault_council._git.stand_in.objects import GitObject, read_object, read_objects
from vault_council._git.unsafe_settings import clean_commands, file_a_job_could_write
from vault_council._git.workspaces.files import folders_of, make_parents, remove

_FILTER_SECONDS = 300
_MAX_MESSAGE_CHARACTERS = 200


class _LeftOut(Exception):
    """A file cannot be stored safely. The message is the reason to show in the report."""


class Converter:
    """Converts the files of one workspace. Use it in a `with` block."""

    def __init__(
        self,
        repo: Repository,
        workspace: Path,
        scratch: Path,
        *,
        base: str,
        start: str,
        writable: Sequence[str],
    ) -> None:
        """`base` supplies the attributes, and `start` is the tree that was checked out."""
        self._repo, self._workspace, self._scratch = repo, workspace, scratch
        self._base, self._start, self._writable = base, start, writable
        env = {"GIT_DIR": str(repo.git_folder), "GIT_WORK_TREE": str(scratch)}
        # Git would look in the person's index for the attributes that the folder lacks.
        env["GIT_INDEX_FILE"] = str(scratch.with_suffix(".no-index"))
        self._git = Git(scratch, env).with_settings({"core.safecrlf": "false"})
        self._unsafe_files: dict[str, str | None] = {}  # by the name of a filter

    def __enter__(self) -> "Converter":
        remove(self._scratch)
        self._scratch.mkdir()
        return self

    def __exit__(self, *_: object) -> None:
        remove(self._scratch)

    def convert(self, changes: Sequence[Change]) -> tuple[list[Change], dict[str, str]]:
        """Returns the changes as they are to be stored, and why any of them had to be left out."""
        attributes = self.attributes_of([each.path for each in changes if each.is_file])
        converted, left_out = [], {}
        for each in changes:
            try:
                blob = self._stored(each, attributes[each.path]) if each.is_file else each.blob
                converted.append(replace(each, blob=blob))
            except _LeftOut as why:
                left_out[each.path] = str(why)
        return converted, left_out

    def attributes_of(self, paths: Sequence[str]) -> dict[str, Attributes]:
        """Returns the attributes that the base and the person's settings give to each path."""
        if not paths:
            return {}
        names = [".gitattributes", *(f"{folder}/.gitattributes" for folder in folders_of(paths))]
        found = read_objects(self._repo, [f"{self._base}:{name}" for name in names])
        for name, file in zip(names, found, strict=True):
            if file and file.kind == "blob":
                make_parents(self._scratch, name).write_bytes(file.data)
        asked = ("-z", "--stdin", *ATTRIBUTES)
        rows = self._git("check-attr", *asked, stdin=nul_separated(paths)).fields
        values: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for path, name, value in zip(rows[::3], rows[1::3], rows[2::3], strict=True):
            values[path][name] = value
        return {path: Attributes.of(values[path]) for path in paths}

    def _stored(self, change: Change, attributes: Attributes) -> str:
        """Returns the blob to commit for a file. Raises _LeftOut if there is no safe one."""
        content = (self._workspace / change.path).read_bytes()
        if not attributes.may_convert(content):
            return change.blob
        before = read_object(self._repo, change.old_blob).data if change.is_edit else b""
        unset = attributes.to_unset(content, before)
        if not (name := attributes.filter):
            return self._hash(self._git, change.path, content, unset)
        form = form_of(name, content, before, is_copy=self._is_copy(change, name))
        if form is Form.FILTERED:
            return change.blob
        if form is Form.DAMAGED:
            raise _LeftOut(f"an edit of what its filter, {name}, stores in place of the content")
        git = self._with_filter(name)
        blob = self._hash(git, change.path, content, unset)
        if content and blob == GitObject.new("blob", b"", self._repo.object_format).id:
            raise _LeftOut(f"its filter, {name}, gave no output")
        if form is Form.EDITED:  # this is harmless only if filtering twice is the same as once
            once = read_object(self._repo, blob).data
            if self._hash(git, change.path, once, unset) != blob:
                raise _LeftOut(f"an edit of what its filter, {name}, has already converted")
        return blob

    def _with_filter(self, name: str) -> Git:
        """Returns a Git that fails if this filter does. Raises _LeftOut if it must not run."""
        if not (commands := self._commands.get(name)):
            if is_essential(name):
                raise _LeftOut(f"its filter, {name}, is not set up in your repo")
            return self._git
        if name not in self._unsafe_files:
            self._unsafe_files[name] = file_a_job_could_write(
                commands, self._repo, (self._base, self._start), self._writable
            )
        if file := self._unsafe_files[name]:
            raise _LeftOut(f"its filter, {name}, uses {file}, which a job could have written")
        return self._git.with_settings({f"filter.{name}.required": "true"})

    def _hash(self, git: Git, path: str, content: bytes, unset: Sequence[str]) -> str:
        """Converts and stores content as the file at `path`, without the attributes in `unset`."""
        options = ("-w", "--stdin", f"--path={path}")
        try:
            with self._without(unset, path) if unset else nullcontext():
                return git("hash-object", *options, stdin=content, seconds=_FILTER_SECONDS).line
        except GitError as error:
            message = str(error).rstrip(".")[:_MAX_MESSAGE_CHARACTERS]
            raise _LeftOut(f"it could not be converted; {message}") from None

    @contextmanager
    def _without(self, attributes: Sequence[str], path: str) -> Iterator[None]:
        """Unsets attributes for the files in the folder of `path`, while the block runs."""
        rules = make_parents(self._scratch, path).with_name(".gitattributes")
        before = rules.read_bytes() if rules.exists() else b""
        rules.write_bytes(before + f"\n* -{' -'.join(attributes)}\n".encode())
        try:
            yield
        finally:
            rules.write_bytes(before)

    def _is_copy(self, change: Change, filter_name: str) -> bool:
        """Returns whether a file with the same filter had this content at the checkout."""
        sources = self.attributes_of(self._paths_by_blob.get(change.blob, ()))
        return any(each.filter == filter_name for each in sources.values())

    @cached_property
    def _paths_by_blob(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for row in self._repo.git("ls-tree", "-rz", "--full-tree", self._start).fields:
            entry, _, path = row.partition("\t")
            found[entry.split()[2]].append(path)
        return found

    @cached_property
    def _commands(self) -> dict[str, list[str]]:
        return clean_commands(self._git)
