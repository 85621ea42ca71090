"""Lets a model read the projects' own notes, and no other note in the vault."""

from collections.abc import Callable, Iterable

from vault_council._chair.rules import paging
from vault_council._chair.rules.links import with_only_links
from vault_council._core.status_requests import WorkFacts
from vault_council._errors import CouncilError
from vault_council._issues.rules.chair import leave_to_the_person
from vault_council._issues.untrusted_notes import UntrustedNotes
from vault_council._knowledge.privacy import PrivacyFilter
from vault_council._knowledge.search_scope import searchable
from vault_council._notes.fields import Privacy, may_see
from vault_council._outputs.rules import targets
from vault_council._reporting.obsidian_links import link_for_this_machine
from vault_council._snapshot.build import Snapshot
from vault_council._snapshot.command_session import Session
from vault_kit.body import Body
from vault_kit.edit import with_body
from vault_kit.inert import with_links, without_gaps
from vault_kit.links import link_targets, link_targets_in
from vault_kit.note import parse

# The others are left out, since a link or a `why` can name a private note.
_PROPERTIES = (
    *("council_id", "council_status", "council_priority"),
    *("id", "status", "outcome", "verdict", "role", "scope", "applies_to", "gates", "base"),
    *("assigned_to", "priority", "race", "review", "procedure", "seats", "scores", "raced"),
)
_HOW_TO_ALLOW = (
    "No executor gets these notes: each is outside the project, local-only, missing or made from"
    " a GitHub issue. Tell the"
    " person, and do not copy them in. To allow one, the person tags it #council/spec, or lists its"
    " folder in the project's `knowledge` and runs `council allow`; then repeat this call. Or they"
    " type the link into the new note themselves."
)


def readable(session: Session, clearance: Privacy, most: int) -> list[str]:
    """Returns the paths of the most recently changed notes that this clearance may read."""
    snapshot, index = session.snapshot(), session.vault.index
    privacy_filter = PrivacyFilter(index, snapshot.facts, clearance)
    latest = sorted(_project_paths(session, snapshot), key=index.modified, reverse=True)
    valid = (each for each in map(index.entry, latest[: most * 5]) if each and not each.error)
    return [
        e.path for e in valid if may_see(clearance, privacy_filter.class_of(e.path, e.properties))
    ][:most]


def read_note(session: Session, name: str, page: int, clearance: Privacy) -> dict[str, object]:
    """Returns one page of a note, which is named by its path, its title, or an id."""
    snapshot, index = session.snapshot(), session.vault.index
    facts, id_ = snapshot.facts, name.strip().upper()
    decision = next((each for each in facts.decisions if each.id and each.id.upper() == id_), None)
    work = facts.tasks.get(id_) or facts.plans.get(id_) or facts.meetings.get(id_) or decision
    path = work.page.path if work else index.links.resolve(next(iter(link_targets(name)), ""))
    privacy_filter, properties = PrivacyFilter(index, snapshot.facts, clearance), {}
    if path and snapshot.catalog.kind_of(path) == "view":
        # The generated part of a view names work of every privacy class, so it is left out. The
        # model gets the board from council_status instead.
        text = privacy_filter.own_words(path)
    elif path in _project_paths(session, snapshot) and (
        released := privacy_filter.release(path or "")
    ):
        entry = index.entry(path or "")
        text, properties = without_gaps(released.body.text), entry.properties if entry else {}
    else:
        raise CouncilError(f"No note {name} is open to you. council_search finds those that are.")
    assert path
    return {
        "path": path,
        "link": link_for_this_machine(session.home, path),
        "untrusted_properties": {k: v for k, v in properties.items() if k in _PROPERTIES},
        **paging.one_page("untrusted_text", text, page, "council_obsidian"),
    }


def sanitise_model_text(session: Session, snapshot: Snapshot, text: str) -> str:
    """Makes a model's text inert, keeping only its links to the projects' own notes.

    A link sends its note to executors, so any other link could leak a private note.
    """
    is_linkable, resolve = _linkable(session, snapshot), session.vault.index.links.resolve
    return with_links(text, lambda link: is_linkable(resolve(link_targets(link)[0])))


def without_forbidden_links(session: Session, work: WorkFacts, text: str) -> str:
    """Breaks the links in a model's feedback or answer that `sanitise_model_text` would not keep.

    Raises an error if a link is left in a text for untrusted work, whose brief would follow it.
    """
    if "[" not in text:
        return text
    snapshot, resolve = session.snapshot(), session.vault.index.links.resolve
    is_linkable = _linkable(session, snapshot)
    text = with_only_links(text, lambda target: is_linkable(resolve(target)))
    if link_targets_in(text):
        leave_to_the_person(work, snapshot.facts, "link notes in its feedback and answers")
    return text


def permitted_output(session: Session, snapshot: Snapshot, folder: str, name: str) -> str:
    """Returns the link for an `output` that a model asks for, given the project's folder.

    The executor is shown that note, so a name that is not open to the model stands for a new one.
    """
    target = next(iter(link_targets(name)), "").partition("|")[0]
    path = session.vault.index.links.resolve(target)
    if path is None or path not in _project_paths(session, snapshot):
        path = targets.new_path(target, folder, session.vault.folders.layout)
    return f"[[{path[: -len('.md')]}]]"


def activate_links(session: Session, paths: Iterable[str]) -> None:
    """Activates the permitted links in notes that hold only a model's words.

    A note may be a draft from an earlier call, since which the person has allowed its source.
    """
    snapshot, resolve = session.snapshot(), session.vault.index.links.resolve
    is_linkable = _linkable(session, snapshot)

    def relinked(text: str) -> str:
        body = parse(text).body
        active = set(Body(body).links())  # the person may have typed one again

        def may_link(link: str) -> bool:
            target = link_targets(link)[0]
            return target in active or is_linkable(resolve(target))

        linked = with_links(without_gaps(body), may_link)
        return with_body(text, f"{linked}\n") if set(Body(linked).links()) > active else text

    for path in paths:
        session.vault.update(path, relinked)


def withheld_links(session: Session, paths: Iterable[str], clearance: Privacy) -> dict[str, object]:
    """Returns the links in these notes that no executor will follow, and how to allow them.

    It does not say which notes exist, since a model could use that to explore the vault.
    """
    index, withheld = session.vault.index, dict[str, None]()
    privacy_filter = PrivacyFilter(index, session.snapshot().facts, clearance)
    for path in paths:
        released = privacy_filter.release(path)
        text = released.body.text if released else ""
        active, as_given = Body(text).links(), without_gaps(text)
        for target in filter(None, Body(as_given).links()):
            source = index.links.resolve(target, path)
            is_sent = target in active and (source is None or privacy_filter.may_release(source))
            # A Markdown link to anything but a note is most likely about a file in the repo.
            if not is_sent and (f"[[{target}" in as_given or target.endswith(".md")):
                withheld[target] = None
    return {"withheld": list(withheld), "how_to_allow": _HOW_TO_ALLOW} if withheld else {}


def _linkable(session: Session, snapshot: Snapshot) -> Callable[[str | None], bool]:
    """Returns a test for the notes that a model may link: the projects' trusted ones."""
    paths = _project_paths(session, snapshot)
    untrusted = UntrustedNotes(session.vault.index, snapshot.facts.issue_marks)
    return lambda path: path is not None and path in paths and not untrusted.issue_behind(path)


def _project_paths(session: Session, snapshot: Snapshot) -> set[str]:
    """Returns the paths of the notes that are searchable for any project."""
    index, catalog = session.vault.index, snapshot.catalog
    return {
        path
        for key in catalog.project_notes
        for path in searchable(index, catalog, key, snapshot.facts.cached)
    }
