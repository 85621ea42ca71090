"""A scripted seat for the demo. It replays the replies in meeting.toml, and calls no model."""

import re
import sys
import tomllib
from pathlib import Path


def main() -> None:
    replies = tomllib.loads(Path(sys.argv[1]).read_text("utf-8"))["seats"][sys.argv[2]]
    prompt = sys.stdin.buffer.read().decode()
    stage, round_ = re.findall(r"^# Stage: (.+), round (\d+)$", prompt, re.MULTILINE)[-1]
    known = replies.get(stage, ["I know only the demo's own debate."])
    print(known[min(int(round_), len(known)) - 1])


if __name__ == "__main__":
    main()
