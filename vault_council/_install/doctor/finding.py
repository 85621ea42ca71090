"""Defines one line of `doctor`'s output, and its redacted form for a bug report."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum

from vault_council._core.secrets import without_secrets

_LOGIN_IN_URL = re.compile(r"(?<=://)[^/@\s]+@")


class Level(StrEnum):
    """How serious a finding is."""

    OK = "ok"
    NOTE = "note"
    WARNING = "warning"
    PROBLEM = "problem"


@dataclass(frozen=True)
class DoctorFinding:
    """The result of one check. `fix` is the command or step that fixes it."""

    level: Level
    subject: str
    text: str
    fix: str = ""
    public_text: str = ""  # replaces `text` in a bug report, if that names something private
    public_subject: str = ""
    stops_work: bool = False
    output: str = ""  # of a command that failed; a bug report leaves it out
    is_json_only: bool = False  # it is about something that the person does not use


def for_a_bug_report(
    finding: DoctorFinding, secrets: Collection[str], folders: Mapping[str, str]
) -> dict[str, str]:
    """Returns the finding with no secret and no note text. `folders` maps paths to their labels."""

    def clean(text: str) -> str:
        for folder in sorted(folders, key=len, reverse=True):
            text = text.replace(folder, folders[folder])
        return without_secrets(_LOGIN_IN_URL.sub("", text), secrets)

    return {
        "level": finding.level,
        "subject": finding.public_subject or finding.subject,
        "text": clean(finding.public_text or finding.text),
        "fix": "" if finding.output else clean(finding.fix),  # it may quote that output
    }
