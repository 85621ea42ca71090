"""Reads the REPORT.md that an executor leaves. It is untrusted, and often not quite YAML."""

import json
import re
from pathlib import Path
from typing import Literal

from vault_council._notes import fields as f
from vault_council._notes.kinds import Properties
from vault_council._rules.scope import OUR_FOLDER
from vault_council._rules.work import Claim, Usage
from vault_kit._note import HEADER, Note, parse
from vault_kit._properties import NoteError

MAX_REPORT_BYTES = 100_000
_MAX_OPTIONS = 10
_ONE_LINE_VALUE = re.compile(r"^(\w+: +| *- +)(?![\"'|>\[]|\s*$)(.*?)\r?$", re.MULTILINE)


class _Header(Properties):
    status: f.Word = ""
    question: f.FreeText = ""
    options: f.FreeText = ""
    dissent: f.FreeText = ""
    lesson: f.FreeText = ""
    tokens_in: f.Number | None = None
    tokens_out: f.Number | None = None


def read_claim(workspace: Path) -> Claim | None:
    """None unless the report is a plain file, really inside the workspace, with a known status."""
    file = workspace.resolve() / OUR_FOLDER / "REPORT.md"
    if not file.is_file() or file.resolve() != file:
        return None
    with file.open(encoding="utf-8-sig", errors="replace") as handle:
        return parse_claim(handle.read(MAX_REPORT_BYTES))


def parse_claim(text: str) -> Claim | None:
    note = _parse(text)
    header, _ = _Header.read(note.properties)
    if header is None or (status := _status(header)) is None:
        return None
    options = tuple(dict.fromkeys(filter(None, map(str.strip, header.options.split("\n")))))
    usage = Usage(header.tokens_in, header.tokens_out)
    words = header.question, options[:_MAX_OPTIONS], header.dissent, header.lesson
    return Claim(status, note.body.strip(), *words, usage)


def _status(header: _Header) -> Literal["done", "blocked", "failed"] | None:
    match header.status.partition("-#")[0]:
        case "done" | "complete" | "completed" | "success":
            return "done"
        case "blocked":
            return "blocked"
        case "failed":
            return "failed"
    return None


def _parse(text: str) -> Note:
    """Models write `question: Which: a or b?` and `- Use #2`, so plain values are quoted first."""
    header = HEADER.match(text)
    if header is None:
        return Note({}, text)
    quoted = _ONE_LINE_VALUE.sub(lambda line: line[1] + _quoted(line[2]), header["block"])
    block_scalars = re.search(r": *[|>][-+]?\s*$", header["block"], re.MULTILINE)
    for block in (header["block"], quoted) if block_scalars else (quoted, header["block"]):
        try:
            return Note(parse(f"---\n{block}---\n").properties, text[header.end() :])
        except NoteError:
            continue
    return Note({}, text)


def _quoted(value: str) -> str:
    return json.dumps(value.strip(), ensure_ascii=False)
