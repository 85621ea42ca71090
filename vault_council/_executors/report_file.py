"""Reads the REPORT.md that an executor leaves. It is untrusted, and often not quite YAML."""

import re
from contextlib import suppress
from dataclasses import replace
from io import BytesIO, TextIOWrapper
from typing import Literal

from vault_council._core.call_outcome import ExecutorReport, Usage
from vault_council._git.workspaces.workspace import Workspace
from vault_council._notes import fields as f
from vault_council._notes.kinds import Properties
from vault_kit.note import HEADER, Note, parse
from vault_kit.properties import NoteError, Value

MAX_REPORT_BYTES = 100_000
_MAX_OPTIONS = 10
_UNFENCED = re.compile(r"\s*(?P<block>status:.*\n(?:(?:\w+:|[ \t-]).*\n)*)", re.IGNORECASE)
_PROPERTY = re.compile(r"^(\w+):[ \t]*(.*)\n((?:(?:[ \t-].*)?\n)*)", re.MULTILINE)


class _Header(Properties):
    """The properties at the top of a REPORT.md."""

    status: f.Word = ""
    question: f.FreeText = ""
    options: f.FreeText = ""
    dissent: f.FreeText = ""
    lesson: f.FreeText = ""
    tokens_in: f.Number | None = None
    tokens_out: f.Number | None = None


def read_report(workspace: Workspace) -> ExecutorReport | None:
    """Returns the executor's report, or None unless it is a regular file inside the workspace."""
    if (read := workspace.read("REPORT.md", MAX_REPORT_BYTES + 1)) is None:
        return None
    data, more = read[:MAX_REPORT_BYTES], read[MAX_REPORT_BYTES:]
    claim = parse_report(TextIOWrapper(BytesIO(data), "utf-8-sig", "replace").read() + "\n")
    cut = f"REPORT.md is over the limit of {MAX_REPORT_BYTES // 1000} kB; the rest was not read."
    return replace(claim, summary=f"{cut}\n\n{claim.summary}") if more else claim


def parse_report(text: str) -> ExecutorReport:
    """Parses the text of a REPORT.md, tolerating the mistakes that models make in YAML."""
    note = _parse(text)
    header = _Header.read(note.properties)[0] or _Header()
    options = tuple(dict.fromkeys(filter(None, map(str.strip, header.options.split("\n")))))
    usage = Usage(header.tokens_in, header.tokens_out)
    words = header.question, options[:_MAX_OPTIONS], header.dissent, header.lesson
    fault = "" if header.status or header.question else "it has no `status:` line"
    return ExecutorReport(_status(header), note.body.strip(), *words, usage, fault)


def report_in_message(message: str, changed: bool) -> ExecutorReport | None:
    """Returns what an executor's final message reports, if it has a status or asks a question.

    After changes, a question is most often an offer to do more, and so it does not count.
    """
    if not (report := parse_report(f"{message}\n")).fault:
        return replace(report, is_message=True)
    if not changed and re.search(r"\?\W*$", message):
        return ExecutorReport("blocked", question=message.strip(), is_message=True)
    return None


def _status(header: _Header) -> Literal["done", "blocked", "failed"]:
    """Returns the status that the report states.

    An unknown one, such as `partial`, is a failure.
    """
    word = next(iter(re.findall("[a-z]+", header.status)), "")
    if word == "blocked" or (header.question and not word):
        return "blocked"
    return "done" if word in ("", "done", "complete", "completed", "success") else "failed"


def _parse(text: str) -> Note:
    """Splits a report into its properties and its body.

    Models leave out the `---` lines, and write invalid YAML such as `question: Which: a or #2?`, so
    each property is parsed separately.
    """
    header = HEADER.match(text) or _UNFENCED.match(text)
    if header is None:
        return Note({}, text)
    properties: dict[str, Value] = {}
    for name, first, rest in _PROPERTY.findall(header["block"].replace("\r\n", "\n")):
        lines = [line.strip() for line in rest.splitlines() if line.strip()]
        if not first and all(line.startswith("- ") for line in lines):
            properties[name.lower()] = [_value(line[2:].strip(), "") for line in lines]
        else:
            properties[name.lower()] = _value(first.strip(), rest)
    return Note(properties, text[header.end() :])


def _value(first: str, rest: str) -> Value:
    """Parses a property's value as YAML if it starts like YAML, and otherwise as plain text."""
    if first.startswith(("'", '"', "[", "|", ">")):
        with suppress(NoteError):
            return parse(f"---\nvalue: {first}\n{rest}---\n").properties["value"]
    return " ".join(f"{first} {rest}".split())
