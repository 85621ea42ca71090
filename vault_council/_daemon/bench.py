"""Runs jobs in workspaces. Callers are plain code that is run again from the top after a wait."""

from pathlib import Path

from vault_council._daemon.confinement import Confinement
from vault_council._home import VaultHome
from vault_council._jobs.job import Job, Result
from vault_council._jobs.local import LocalRunner
from vault_council._knowledge.brief import Given

OUTPUT_BYTES = 8000


class Waiting(Exception):
    def __init__(self, job: str) -> None:
        self.job = job


class Bench:
    def __init__(self, home: VaultHome) -> None:
        self.home = home
        self.confinement = Confinement(home)
        self.runner = LocalRunner(home.jobs, home.workspaces, self.confinement.sandbox)

    def result_of(self, job: Job) -> Result:
        """Starts the job if it is new, and raises Waiting until it has ended."""
        self.runner.start(job)
        result = self.runner.poll(job.key)
        if isinstance(result, str):
            raise Waiting(job.key)
        return result

    def knowledge_files(self, given: Given) -> dict[str, str | Path]:
        attached = {name: self.home.vault / path for name, path in given.attachments.items()}
        return {f"knowledge/{name}": each for name, each in (given.files | attached).items()}

    def has_started(self, key: str) -> bool:
        return self.runner.poll(key) != "unknown"
