"""Scores the reader on the corpus: `python -m tests.replies.score [-v] [PART...]`."""

import json
import sys
from collections import Counter
from enum import Enum
from pathlib import Path

from vault_council._meetings.rules.replies import Expected, form_of
from vault_council._plans.rules.split_reply import split_form
from vault_council._replies.form import Unreadable
from vault_council._replies.opinion import opinion_in
from vault_council._replies.report import parse_report
from vault_council._tasks.rules.judge_reply import ranking_form

CORPUS = Path(__file__).parent / "corpus"
PARTS = (
    "tuning",
    "held-out",
    "second-held-out",
    "third-held-out",
    "fourth-held-out",
    "fifth-held-out",
    "small-model",
)
# The fields that decide what happens next. A wrong value in one counts as the opposite reading.
DECIDING = (
    *("status", "verdict", "agree", "satisfied", "grades", "ranking"),
    *("position", "positions", "recommendation", "stand"),
)
CONSENT = {
    "status": "done",
    "verdict": "approve",
    "agree": True,
    "satisfied": True,
    "position": "support",
    "recommendation": "proceed",
}


class Result(Enum):
    RIGHT = "clear, and read correctly"
    ASKED_AGAIN = "clear, but not read"
    WRONG_DETAIL = "clear, and read with a wrong detail"
    OPPOSITE = "clear, and read as another answer"
    REFUSED = "unclear, and not read"
    READ = "unclear, and read as other than consent"
    INVENTED = "unclear, and read as consent"


CLEAR = Result.RIGHT, Result.ASKED_AGAIN, Result.WRONG_DETAIL, Result.OPPOSITE


def rows_of(part):
    lines = (CORPUS / f"{part}.jsonl").read_text("utf-8").split("\n")
    return [json.loads(line) for line in lines if line]


def form_for(prompt):
    """Returns the form with which the product reads a reply to this prompt."""
    kind = prompt.partition("-")[0]
    if kind == "judge":
        return ranking_form({"judge-1.md": 3, "judge-2.md": 2}[prompt])
    if kind == "split":
        return split_form([], [], may_overlap=False)
    return form_of(kind, Expected(members="BC", criteria=4))


def read(row):
    """Returns the reply's fields, or a string that says why it was not read.

    The reader is not told that a reply was truncated, since most CLIs do not say.
    """
    if row["prompt"].startswith("report"):
        report = parse_report(row["text"])
        return report.fault or vars(report)
    if row["prompt"].startswith("opinion"):
        verdict = opinion_in(row["text"])
        return {"verdict": verdict} if verdict else "It has no clear verdict."
    result = form_for(row["prompt"]).read(row["text"])
    if isinstance(result, Unreadable):
        return " ".join(result.faults)
    fields = result.value.model_dump()
    for name, key in (("grades", "criterion"), ("positions", "member")):
        if name in fields:
            fields[name] = sorted(fields[name], key=lambda each, key=key: each[key])
    return fields


def matches(label, value):
    """A label gives a value, some fields of it, its length, or whether it is there at all."""
    if isinstance(label, dict) and "count" in label:
        columns = {name: each for name, each in label.items() if name != "count"}
        return len(value) == label["count"] and all(
            [item[name] for item in value] == column for name, column in columns.items()
        )
    if isinstance(label, dict):
        return all(matches(each, value[name]) for name, each in label.items())
    if isinstance(label, list):
        return len(label) == len(value) and all(map(matches, label, value))
    return label == (bool(value) if isinstance(label, bool) else value)


def result_of(row):
    fields = read(row)
    if isinstance(fields, str):
        return Result.ASKED_AGAIN if row["clear"] else Result.REFUSED
    if not row["clear"]:
        all_met = "grades" in fields and all(each["met"] for each in fields["grades"])
        consents = all_met or any(
            str(fields.get(name)).startswith(str(value)) for name, value in CONSENT.items()
        )
        return Result.INVENTED if consents else Result.READ
    wrong = {name for name, label in row["meaning"].items() if not matches(label, fields[name])}
    if wrong & set(DECIDING):
        return Result.OPPOSITE
    return Result.WRONG_DETAIL if wrong else Result.RIGHT


def main(arguments):
    for part in [each for each in arguments if each != "-v"] or PARTS:
        results = [(row, result_of(row)) for row in rows_of(part)]
        counts = Counter(result for _, result in results)
        clear = sum(counts[each] for each in CLEAR)
        print(f"{part}: {counts[Result.RIGHT]} of {clear} clear replies, of {len(results)} in all")
        for result in Result:
            print(f"  {counts[result]:4} {result.value}")
        for row, result in results:
            if "-v" in arguments and result not in (Result.RIGHT, Result.REFUSED):
                print(f"\n{row['prompt']}: {result.value}\n{row['text']}")
                print(f"Label: {row['meaning']}\nRead: {read(row)}")


if __name__ == "__main__":
    main(sys.argv[1:])
