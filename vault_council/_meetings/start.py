"""Makes the record with which a meeting begins: its chain, its seats and its brief."""

from dataclasses import replace

from vault_council._calls.record import ProjectContext
from vault_council._calls.rules.restriction import refused_readers
from vault_council._core.facts import Facts, MeetingFacts, TaskFacts
from vault_council._core.network import with_network
from vault_council._errors import CouncilError
from vault_council._knowledge.brief import BriefSources
from vault_council._knowledge.collect_notes import ContextCollector
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._meetings import chains
from vault_council._meetings.code_evidence import Subject
from vault_council._meetings.filed import filed_prompt
from vault_council._meetings.record import MeetingRecord
from vault_council._meetings.rules.engine import Agenda, proceed
from vault_council._meetings.rules.lifecycle import UNFINISHED
from vault_council._meetings.seating import Seating
from vault_council._notes.fields import PRIVACY_ORDER, strictest
from vault_council._resources import render
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.vault import Vault
from vault_council._tasks.start import context_sources, project_context
from vault_kit.inert import printable, without_gaps
from vault_kit.links import fold, title_of


def convene(
    vault: Vault,
    snapshot: Snapshot,
    meeting: MeetingFacts,
    number: int,
    last: MeetingRecord | None,
    now: float,
) -> MeetingRecord:
    """Returns the record of a new run of the meeting. `last` is that of the run before it."""
    note, project = meeting.note, snapshot.facts.projects[meeting.project].settings
    earlier = [each.privacy for _, each in meeting.minutes] if note.follow_up else []
    privacy = strictest(note.privacy, *earlier, *[last.context.privacy] if last and earlier else [])
    context = ProjectContext(
        repo=snapshot.allowed.repos[meeting.project],
        project=with_network(project, note.network),
        privacy=privacy,
    )
    run = MeetingRecord(
        meeting_id=meeting.id,
        number=number,
        began=now,
        context=context,
        follow_up=note.follow_up,
        own_setup=note.own_setup,
        dry_run=note.dry_run,
    )
    try:
        run = _briefed(vault, snapshot, meeting, run)
    except CouncilError as error:
        run = run.replace(outcome="failed", why=printable(str(error)))
    return _going_on(run, last) if last else run


def _briefed(
    vault: Vault, snapshot: Snapshot, meeting: MeetingFacts, run: MeetingRecord
) -> MeetingRecord:
    """Adds the agenda: the procedure, the seats and the brief that they all get."""
    note, facts, path = meeting.note, snapshot.facts, meeting.page.path
    own = PrivacyFilter(
        vault.index, facts, "local-only"
    )  # to learn classes; what it releases raises ours
    chain = chains.find(vault.index, own, note.chain or note.procedure).for_meeting(note)
    task = _task(vault, facts, meeting)
    about = [task.page.path] if task else []
    if note.decision:
        about.append(vault.index.links.resolve(note.decision, path) or note.decision)
    classes = [run.context.privacy, chain.note.privacy]
    for each in (path, *about):
        if each not in vault.index or (released := own.release(each)) is None:
            raise CouncilError(f"The note {each} is missing or cannot be read.")
        classes.append(released.privacy)
    privacy = strictest(*classes)
    authors = {each.report.author for each in task.attempts} if task else set()
    judged = authors if chain.note.reviews_code else set()
    context = run.context
    for each_task in filter(None, [task, _task_of_branch(facts, meeting)]):
        context = context.at_least_as_restricted_as(project_context(each_task, snapshot))
    refused = refused_readers(meeting.project, context.project, facts)
    seats = Seating(chain, note, privacy, facts, run.began, judged, refused).seats()
    # All get one brief, so it holds only what the least cleared of them may see.
    cleared = (seat.clearance for seat in seats if not seat.absent)
    gate = PrivacyFilter(vault.index, facts, min(cleared, key=PRIVACY_ORDER.index, default=privacy))
    if (question := gate.release(path)) is None:
        raise CouncilError(f"The note {path} cannot be read.")
    library = ContextCollector(context_sources(vault, snapshot), gate, meeting.project, privacy)
    is_planning = any(stage.reply == "criteria" for stage in chain.stages)
    knowledge = library.for_meeting(path, question.body, about, is_planning=is_planning)
    given, text = BriefSources.of(knowledge, privacy), without_gaps(question.body.text).strip()
    brief = render(
        "prompts/meeting.md", title=title_of(path), body=text, terms=chain.note, knowledge=knowledge
    )
    folder, filed = snapshot.catalog.folder_of(meeting.project), ""
    if any(stage.reply == "review" for stage in chain.stages):
        filed = filed_prompt(vault.index, facts, folder, given.privacy)
    follow_up = note.follow_up and f"\n# A follow-up question\n\n{without_gaps(note.follow_up)}\n"
    branch = note.branch or (task.branch_name if task and chain.note.reviews_code else "")
    unnamed = chain.note.reviews_code and not (branch or note.files)
    return run.replace(
        context=context.replace(privacy=given.privacy),
        given=given,
        subject=Subject(branch, note.uncommitted or unnamed, note.files),
        agenda=Agenda(meeting.id, chain, seats, (brief, filed, follow_up), "", note.take_defaults),
    )


def _task(vault: Vault, facts: Facts, meeting: MeetingFacts) -> TaskFacts | None:
    if not (name := meeting.note.task):
        return None
    path = vault.index.links.resolve(name, meeting.page.path)
    for task in facts.tasks.values():
        named = task.page.path == path or fold(task.id) == fold(name)
        if named and task.project == meeting.project:
            return task
    raise CouncilError(f"There is no task {name} in this project.")


def _task_of_branch(facts: Facts, meeting: MeetingFacts) -> TaskFacts | None:
    """Returns the task whose branch, here or on a remote, the meeting is about."""
    tasks = (each for each in facts.live.values() if each.project == meeting.project)
    branch = f"/{meeting.note.branch}"
    return next((each for each in tasks if branch.endswith(f"/{each.branch_name}")), None)


def _going_on(run: MeetingRecord, last: MeetingRecord) -> MeetingRecord:
    """Carries over the conversations for a follow-up, and an unfinished run's paid calls."""
    before, after = last.before, last.after
    if run.follow_up != last.follow_up:
        before = after
    resumes = last.outcome in (*UNFINISHED, "dry-run")
    kept = {key: call for key, call in last.calls.items() if resumes and call.outcome == "done"}
    if last.outcome == "failed" and last.agenda:  # the same replies would fail it again
        malformed = proceed(last.agenda, last.calls).malformed
        kept = {key: call for key, call in kept.items() if key not in malformed}
    run = run.replace(calls=kept, inherited=tuple(kept), before=before, after=after)
    if run.agenda and run.follow_up:
        return run.replace(agenda=replace(run.agenda, memories=before))
    return run
