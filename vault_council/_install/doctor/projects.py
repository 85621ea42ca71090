"""Says which projects this machine leaves alone, and what the others need for GitHub."""

import shutil
from collections.abc import Iterator

from vault_council._install.doctor.finding import DoctorFinding, Level
from vault_council._snapshot.build import Snapshot


def check_projects(snapshot: Snapshot) -> Iterator[DoctorFinding]:
    """Yields a finding for each project that runs elsewhere, or lacks gh for its pull requests."""
    for key, project in sorted(snapshot.facts.projects.items()):
        subject = f"project {key}"
        if project.foreign:
            can_take_over = key in snapshot.catalog.projects and project.settings.host
            yield DoctorFinding(
                Level.NOTE,
                subject,
                f"left alone here, since {project.problem}",
                "to run it here, council takeover" if can_take_over else "",
                public_text="left alone on this machine",
                public_subject="a project",
            )
        elif project.settings.merge == "pr" and not shutil.which("gh"):
            yield DoctorFinding(
                Level.PROBLEM,
                subject,
                "`merge: pr` needs gh, which was not found",
                "install it from https://cli.github.com, and run `gh auth login`",
                public_subject="a project",
                stops_work=True,
            )
