"""The demo's scripted executor. It replays the edits in demo.toml, and calls no model."""

import sys
import tomllib
from pathlib import Path
from typing import Any


def main() -> None:
    script = tomllib.loads(Path(sys.argv[1]).read_text("utf-8"))
    brief = Path(".council/TASK.md").read_text("utf-8")
    title = brief.partition("\n")[0].partition(": ")[2]
    known = [task for task in (*script["task"], script["extra"]) if task["card"]["title"] == title]
    unknown: dict[str, Any] = {
        "report": "status: failed",
        "summary": "I know only the demo's own tasks.",
    }
    turns = known[0]["turn"] if known else [unknown]
    turn = turns[-1] if "## Earlier attempts" in brief else turns[0]
    for name, text in turn.get("files", {}).items():
        Path(name).write_text(text, "utf-8")
    report = f"---\n{turn['report']}\n---\n{turn['summary']}\n\n*Scripted: no model wrote this.*\n"
    if "evidence" in turn:
        report += f"\n## Evidence\n\n1. {turn['evidence']}\n"
    Path(".council/REPORT.md").write_text(report, "utf-8")


if __name__ == "__main__":
    main()
