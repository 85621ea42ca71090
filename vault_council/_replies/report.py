"""Reads an executor's account of its work. It is untrusted, and often not quite YAML."""

import re
import textwrap
from dataclasses import replace
from typing import Any, Literal

from vault_council._core.call_outcome import ExecutorReport, Usage
from vault_council._replies.evidence import as_section
from vault_council._replies.find_json import TooBroken, json_values
from vault_council._replies.form import without_thinking
from vault_council._replies.further_work import AskedGlobs, FollowUps
from vault_council._replies.labelled import (
    labelled,
    rest_of_block,
    tags_as_labels,
    unfenced,
    without_quote_marks,
)
from vault_council._replies.model import ReplyPart
from vault_council._replies.prose import without_code
from vault_council._replies.values import (
    OptionalText,
    Text,
    Texts,
    Vocabulary,
    flattened,
    items,
    name_of,
    words_of,
)

Status = Literal["done", "blocked", "failed"]

_MAX_OPTIONS = 10  # each is a box to tick
_STATUSES = Vocabulary[Status](
    {
        "done": "complete, completed, success, successful, succeeded, finished, ok, implemented,"
        " ready for review",
        "blocked": "question, needs input, need input, needs decision, need a decision,"
        " needs a decision, needs clarification, needs info, needs answer, awaiting input,"
        " awaiting decision, waiting for input, waiting",
        "failed": "fail, failure, error, partial, partially, incomplete, not done, not complete,"
        " not completed, unfinished, unsuccessful, aborted, gave up",
    }
)
_HEADER = re.compile(
    r"^---[ \t]*\n(?P<block>(?:(?!---).*\n){0,200}?)(?:---|\.\.\.)[ \t]*$", re.MULTILINE
)
_STATUS_LINE = re.compile(r"^\W{0,8}status\W{0,4}[:=]", re.IGNORECASE | re.MULTILINE)
_FENCE_BEFORE = re.compile(r"(?:^|\n)(?:`{3,}|~{3,})\w*+\s*+\Z")
_HEADLINE = re.compile(
    r"\W*(?:(?:task|report|result|outcome|state|for|[A-Z]+-\d+)\b\W*)*(.*)", re.IGNORECASE
)
_NOT_DONE = re.compile(
    r"\b(fail(ed|ure)|partial(ly)?|partly|incomplete|blocked|not|false)\b|\?", re.I
)
_RHETORICAL = re.compile(r"^#|^\W*why\b|\?[\"\u201d]", re.IGNORECASE)  # or quoted
_OFFER = re.compile(
    r"(?:^|[.!] )\W*(?:would you like|(?:do you )?want me|should I also|shall I(?!.* or ))", re.I
)
_QUESTION = re.compile(r"\?[*_\"')]*(?:\s|$)")
_POLITE_ENDING = re.compile(r"anything else|any (?:other|more|further) ", re.IGNORECASE)
_LAST_PARAGRAPHS = 3  # a question may be followed by its options, and by thanks


class _Fields(ReplyPart):
    """What a report states, apart from its status."""

    other_names = {
        "question": "questions open_question open_questions",
        "options": "choices",
        "lesson": "lessons lesson_learned lessons_learned",
        "follow_ups": "follow_up follow_up_tasks follow_up_work",
        "needs_scope": "need_scope needed_scope scope_needed scope_request",
    }
    question: OptionalText = ""
    options: Texts = ()
    dissent: OptionalText = ""
    lesson: OptionalText = ""
    follow_ups: FollowUps = ()
    needs_scope: AskedGlobs = ()
    summary: Text = ""
    evidence: Texts = ()
    tokens_in: Text = ""
    tokens_out: Text = ""


_IN_TEXT = {"status", "question", "options", "dissent", "lesson", "tokensin", "tokensout"}
_OTHERS_IN_TEXT = _Fields.names().keys() - {"summary", "evidence"}


def parse_report(text: str) -> ExecutorReport:
    """Reads a REPORT.md, even if it has a title, a fence or no header at all."""
    given, summary = _split(
        without_quote_marks(without_thinking(text.replace("\r\n", "\n"))).strip()
    )
    stated = items(given.pop("status", None))
    if isinstance(one_line := given.get("options"), str):
        given["options"] = _options_in(one_line)
    fields = _Fields.model_validate(given)
    status, fault = _status(stated, bool(fields.question))
    question, options = fields.question, tuple(dict.fromkeys(fields.options))
    if more := options[_MAX_OPTIONS:]:
        question += f"\n\nFurther options: {'; '.join(more)}"
    explained = [each for each in map(flattened, stated) if len(words_of(each)) > 2]
    return ExecutorReport(
        status,
        "\n\n".join(filter(None, [fields.summary, summary, as_section(fields.evidence)]))
        or "\n".join(explained),
        question.strip(),
        options[:_MAX_OPTIONS],
        fields.dissent,
        fields.lesson,
        Usage(_count(fields.tokens_in), _count(fields.tokens_out)),
        fault,
        follow_ups=fields.follow_ups,
        needs_scope=fields.needs_scope,
    )


def report_in_message(message: str, changed: bool) -> ExecutorReport | None:
    """Returns what an executor's final message reports, if it has a status or asks a question.

    After changes, an offer to do more, such as "Shall I add tests?", does not count.
    """
    message = without_thinking(message).strip()
    opening = "\n".join(message.split("\n")[:3])
    headers = (found["block"] for found in _HEADER.finditer(message))
    has_status = any(map(_STATUS_LINE.search, (opening, *headers)))
    if has_status and not (report := parse_report(message)).fault:
        return replace(report, is_message=True)
    ending = without_code(message).split("\n\n")[-_LAST_PARAGRAPHS:]
    lines = (line for paragraph in ending for line in paragraph.split("\n"))
    asked = [each for each in lines if _QUESTION.search(each) and not _POLITE_ENDING.search(each)]
    if changed:
        asked = [e for e in asked if not _OFFER.search(e) and not _RHETORICAL.search(e)]
    if asked:
        return ExecutorReport("blocked", question=message, is_message=True)
    return None


def _split(text: str) -> tuple[dict[str, Any], str]:
    """Returns the fields of a report, and the rest of its text."""
    if (found := _with_header(text)) and (text.startswith("---") or "status" in found[0]):
        fields, summary = found
        return fields | {"status": fields.get("status") or _status_in_headline(text)}, summary
    plain = labelled(text, _IN_TEXT, _OTHERS_IN_TEXT)
    if "status" not in plain.fields:
        if found := _as_json(text):
            return found
        for block, around in unfenced(text):
            if "status" in (inside := labelled(block, _IN_TEXT, _OTHERS_IN_TEXT)).fields:
                return dict(inside.fields), f"{around}\n\n{inside.rest}".strip()
        if "<status>" in text:
            plain = labelled(tags_as_labels(text), _IN_TEXT, _OTHERS_IN_TEXT)
        elif status := _status_in_headline(text):
            return {**plain.fields, "status": status}, plain.rest
    stated = map(flattened, items(plain.fields.get("status")))
    explained = "".join(f"{each}\n\n" for each in stated if len(words_of(each)) > 2)
    return dict(plain.fields), explained + re.sub(r"\A((---|\+\+\+)\s*)+", "", plain.rest)


def _status_in_headline(text: str) -> Status | None:
    """Reads an opening such as "Outcome: failed" or "T-005: FAILED". "Done" must stand alone."""
    opening = [line for line in text.split("\n") if words_of(line)][:2]
    said = labelled("\n".join(opening), {"result", "outcome", "state"}).fields
    if len(said) == 1 and _STATUSES.read(*said.values()):
        return _status_word(*said.values())
    found = _HEADLINE.match(text.partition("\n")[0])
    headline = found[1] if found else ""
    status = _STATUSES.read(headline)
    if status == "done":
        return status if words_of(headline) in (["done"], ["completed"], ["complete"]) else None
    return status if re.match(r"failed|blocked", headline, re.IGNORECASE) else None


def _options_in(line: str) -> list[str] | str:
    """Splits options that are given as one text, at the strongest separator that it has."""
    for separator in ("\n", " | ", "; ", " / ", ", "):
        parts = re.split(rf"{re.escape(separator)}(?![^()]*\))", line)
        if len(parts) > 1:
            return [each.removeprefix("or ") for each in parts]
    return line


def _with_header(text: str) -> tuple[dict[str, Any], str] | None:
    """Reads a report whose fields are between `---` lines, wherever those are.

    A header on the first line decides the status. Anywhere else it may be a quotation, so every
    status in the text is returned.
    """
    headers = [each for each in _HEADER.finditer(text) if _STATUS_LINE.search(each["block"])]
    if len(headers) > 1 and _is_our_example(headers[0]):
        del headers[0]
    if not (header := _HEADER.match(text) or next(iter(headers), None)):
        return None
    fields: dict[str, Any] = _header_fields(header["block"])
    before, after = _without_fence(text[: header.start()], text[header.end() :])
    summary = f"{before}\n\n{after}".strip()
    body = labelled(summary, _IN_TEXT, _OTHERS_IN_TEXT)
    if header.start() or "status" not in fields:
        others = [
            _header_fields(each["block"]) for each in headers if each.start() > header.start()
        ]
        stated = (each.get("status") for each in (fields, *others, body.fields))
        fields["status"] = [each for status in stated for each in items(status)]
    in_body = _Fields.sorted_out(body.fields)[0]
    missing = in_body.keys() - _Fields.sorted_out(fields)[0].keys()
    if "blocked" not in map(_status_word, items(fields.get("status"))):
        missing -= {"question", "options"}
    if "dissent" in missing:  # it is for the person alone, and later executors see the summary
        summary = labelled(summary, {"dissent"}).rest
    return fields | {name: in_body[name] for name in missing}, summary


def _is_our_example(header: re.Match[str]) -> bool:
    """True for the header that the prompt shows, if it is quoted in a fence."""
    is_fenced = _FENCE_BEFORE.search(header.string, 0, header.start()) is not None
    return is_fenced and header["block"].split() == ["status:", "done"]


def _header_fields(block: str) -> dict[str, Any]:
    if block.startswith("{") and (found := _as_json(block)):
        return found[0]
    return dict(labelled(textwrap.dedent(block), {"status", *_Fields.names()}).fields)


def _without_fence(before: str, after: str) -> tuple[str, str]:
    """Removes the fence that opens just before a header, and the line that closes it."""
    opening = _FENCE_BEFORE.search(before)
    if opening is None:
        return before.strip(), after.strip()
    return before[: opening.start()].strip(), "\n\n".join(rest_of_block(after)).strip()


def _as_json(text: str) -> tuple[dict[str, Any], str] | None:
    """Reads a report that is a JSON object. An object that is cut off states no status."""
    try:
        values = list(json_values(text))
    except TooBroken:
        return None
    for found in values[-1:] + values[:1]:
        around = re.sub(r"```\w*", "", text[: found.start] + text[found.end :]).strip()
        is_report = isinstance(found.value, dict) and "summary" in map(name_of, found.value)
        if (
            isinstance(found.value, dict)
            and found.is_closed
            and (is_report or not words_of(around))
        ):
            fields, unknown = _Fields.sorted_out(found.value)
            for key in [key for key in unknown if name_of(key) == "status"]:
                fields["status"] = unknown.pop(key)
            return fields, f"{flattened(unknown)}\n\n{around}".strip()
    return None


def _status(stated: list[Any], has_question: bool) -> tuple[Status, str]:
    """Returns the status, and what is wrong if that has had to be assumed."""
    if not stated:
        return ("blocked", "") if has_question else ("done", "it has no `status:` line")
    known = {word for each in stated if (word := _status_word(each))}
    if len(known) == 1:
        return known.pop(), ""
    said = " and ".join(f'"{flattened(each)[:60]}"' for each in stated[:3])
    return "failed", f"its status must be one of done, blocked and failed, but is {said}"


def _status_word(stated: object) -> Status | None:
    """Reads a status. Words may follow it, as in "blocked on a decision"."""
    text = flattened(stated)
    is_a_choice = re.match(r"\W*\w+\W*(?:[|/]|or\b)", text)
    first_word = "" if is_a_choice else next(iter(words_of(text)), "")
    status = _STATUSES.read(text) or _STATUSES.read(first_word)
    is_taken_back = _NOT_DONE.search(re.split(r"\n| #|\. ", text)[0])  # as in "complete failure"
    return None if status == "done" and is_taken_back else status


def _count(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[0-9]{1,15}", text) else None
