"""Lands approved work: builds the merge, gates it, and only then moves the base."""

import time

from vault_council._daemon.bench import Bench, Waiting
from vault_council._daemon.gating import gate
from vault_council._daemon.records import MergeRecord, Records, Site
from vault_council._notes.kinds import Project
from vault_council._repo import branches
from vault_council._repo.landing import Approved, Conflict, build_merge
from vault_council._repo.repository import Repository, repository
from vault_council._rules.flags import some_of
from vault_kit._inert import printable

_END_POLL_SECONDS = 0.02


def land(bench: Bench, records: Records, site: Site, work: Approved) -> None:
    repo, project = repository(site.repo), site.project
    base = repo.require_tip(project.base)
    if repo.contains(base, work.commit):
        records.merges.remove(work.task_id)
        return
    wanted = MergeRecord(
        commit=work.commit, base=base, commands=project.gates + project.after_merge
    )
    merge = records.merges.get(work.task_id)
    if merge is None or merge.but(result="", job="") != wanted:
        abandon(bench, records, work.task_id)
        merge = _build(repo, wanted, project, work)
        records.merges.put(work.task_id, merge)
    if merge.failure:
        return
    key = f"{work.task_id}-merge-{merge.result[:12]}"
    if not merge.job:
        branches.check_movable(repo, project.base, base, merge.result)  # before gates are spent
    try:
        checks = gate(bench, key, work.task_id, merge.result, site, merge.commands)
    except Waiting as waiting:
        records.merges.put(work.task_id, merge.but(job=waiting.job))
        return
    if failed := tuple(each for each in checks if not each.passed):
        failure = f"Merged with {project.base} as it is now, it fails a gate."
        records.merges.put(work.task_id, merge.but(failure=failure, checks=failed))
    elif repo.tip(project.base) == base:
        branches.move(repo, project.base, base, merge.result)
        records.merges.remove(work.task_id)


def abandon(bench: Bench, records: Records, task_id: str) -> None:
    """Returns once its gates have ended, since the next job needs their workspace."""
    if (merge := records.merges.get(task_id)) and merge.job:
        bench.runner.cancel(merge.job)
        while bench.runner.poll(merge.job) == "running":
            time.sleep(_END_POLL_SECONDS)
        bench.runner.forget(merge.job)
    records.merges.remove(task_id)


def _build(repo: Repository, merge: MergeRecord, project: Project, work: Approved) -> MergeRecord:
    if (fork := repo.fork(work.task_id)) and not repo.contains(merge.base, fork):
        return merge.but(failure=f"{project.base} no longer has the commits that it was built on.")
    try:
        return merge.but(result=build_merge(repo, merge.base, [work], time.time()))
    except Conflict as conflict:
        failure = f"It conflicts with {project.base} in {some_of(conflict.paths)}."
        return merge.but(failure=printable(failure))
