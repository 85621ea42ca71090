"""Binds a repo to a project in the vault. It overwrites nothing that the user wrote."""

import re
import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from vault_council._capture.earlier_lines import list_earlier_lines
from vault_council._core.facts import Problem
from vault_council._daemon.decide import decide
from vault_council._errors import CouncilError
from vault_council._git.branch_prefixes import prefix_for_a_new_project
from vault_council._git.command import Git, GitError
from vault_council._git.repository import repository
from vault_council._install.choose_folder import make_project_folder
from vault_council._install.clashing_names import name_for_project_note, remarks_on_clashes
from vault_council._install.find_and_install_agents import add_executors
from vault_council._install.vault_files import install_kit
from vault_council._notes.allowed_settings import Allowed, save_allowed
from vault_council._notes.kinds import FORMAT, Project
from vault_council._notes.layout import SHARED_FOLDERS
from vault_council._project_commands.detect import detect_commands
from vault_council._reporting import chair_start_summary, inbox_notices
from vault_council._reporting.generated_notes import savings_of
from vault_council._reporting.read_inbox import InboxReader
from vault_council._reporting.rules.morning import morning
from vault_council._resources import render
from vault_council._snapshot.command_session import Session, refuse_newer
from vault_council._state.home import council_home, remember_vault, this_machine
from vault_kit.edit import Changes, new_note
from vault_kit.links import file_name, fold
from vault_kit.note import parse

_MIN_GIT = (2, 38)
_USER_FOLDERS = ("Plans", "Decisions", "Tasks", "Inbox", "Meetings")


@dataclass
class Initialised:
    """What `council init` did."""

    name: str
    repo: Path
    project: Project | None = None  # None if the project's note already existed
    branch_prefix: str | None = None  # if the default one is taken
    # the executors whose notes were just written
    executors: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # such as why a command was not proposed
    faults: list[str] = field(default_factory=list)  # why any of the kit's files were not installed


def initialise(
    session: Session, repo: Path, name: str | None, *, find_clis: bool, parent: str | None = None
) -> Initialised:
    """Binds the repo to a project, and creates the project's note, folders and kit files.

    With `find_clis`, it also writes a note for each installed agent. `parent` is the folder
    in which a new project's own goes.
    """
    repo = _repo_root(repo)
    for place in (repo, session.home.vault):
        if council_home().is_relative_to(place):
            raise CouncilError(f"Workspaces cannot lie inside {place}. Set COUNCIL_HOME elsewhere.")
    snapshot = session.snapshot()
    allowed, catalog = snapshot.allowed, snapshot.catalog
    bound = [key for key in catalog.project_notes if allowed.repos.get(key) == repo]
    name = file_name(name) if name else _default_name(repo, bound)
    if fold(name) in map(fold, SHARED_FOLDERS):
        raise CouncilError(f"{name} is the name of a shared folder. Choose another with --name.")
    name = next((key for key in catalog.project_notes if fold(key) == fold(name)), name)
    if name in catalog.project_notes:
        refuse_newer(catalog, name)
    done = Initialised(name, repo)
    folder = make_project_folder(session.vault, name, parent)
    is_bound = repo in allowed.repos.values()
    allowed.repos[name] = repo
    allowed.bases.setdefault(name, _current_branch(repo))

    if name not in catalog.project_notes and not is_bound:
        done.branch_prefix = prefix_for_a_new_project(repository(repo), session.home.vault)
    index = session.vault.index
    before = set(index.under(""))
    note_path = f"{folder}/{name_for_project_note(index, name)}.md"
    notes = {} if name in catalog.project_notes else _project_note(done, allowed, note_path)
    save_allowed(session.home, allowed)
    remember_vault(session.home.vault)
    for path, text in notes.items():
        session.vault.writer.create(path, text)
    done.faults = install_kit(session, restore=False).faults
    executors = f"{session.vault.council_folder}/Executors"
    for path in (executors, *(f"{folder}/{each}" for each in _USER_FOLDERS)):
        (session.home.vault / path).mkdir(parents=True, exist_ok=True)
    done.executors = add_executors(session) if find_clis else []
    _begin_capture(session, name)
    _write_digest(session)
    done.remarks += remarks_on_clashes(index, before)
    if not session.vault.folders.moves:  # or else it is the daemon that waits for their end
        session.vault.folders.remember(time.time())
    if notes and not session.home.daemon_is_running():  # the daemon withdraws this notice
        text = "Nothing happens until you run `council watch` in a terminal, and leave it running."
        inbox_notices.notify(session.vault, folder, Problem(name, "Start the daemon", text))
    return done


def _default_name(repo: Path, bound: list[str]) -> str:
    """Returns the project that the repo is bound to already, or else the repo's own name."""
    own = file_name(repo.name)
    if not bound or fold(own) in map(fold, bound):
        return own
    if len(bound) > 1:
        raise CouncilError(f"This repo has several projects. Give --name {' or '.join(bound)}.")
    return bound[0]


def _begin_capture(session: Session, project: str) -> None:
    """Lists the tagged lines that are there already, so that those typed later count as new."""
    catalog = session.glance().catalog
    if bound := catalog.projects.get(project):
        list_earlier_lines(session.vault, catalog, {project: bound.settings.folders})


def _write_digest(session: Session) -> None:
    """Writes the session digest, so that the plugin's hook works before any daemon has run."""
    snapshot, now = session.snapshot(), time.time()
    inbox = InboxReader(session.vault.index).read(snapshot)
    view = morning(snapshot.facts, decide(snapshot.facts, now), inbox, now)
    chair_start_summary.write(session.vault, snapshot, view, now, partial(savings_of, snapshot))


def _project_note(done: Initialised, allowed: Allowed, path: str) -> dict[str, str]:
    """Builds and allows the note of a new project, and returns its text by its path."""
    proposal = detect_commands(repository(done.repo), allowed.bases[done.name])
    done.remarks = proposal.remarks
    properties: Changes = {
        "council": "project",
        "id": done.name,
        "base": allowed.bases[done.name],
        "setup": proposal.setup,
        "gates": proposal.gates,
        "merge": "manual",
        "branch_prefix": done.branch_prefix,
        "max_parallel": Project().max_parallel,
        "format": FORMAT,
        "host": this_machine().name,
    }
    text = new_note(properties, render("vault/project.md"))
    done.project = allowed.projects[done.name] = Project.model_validate(parse(text).properties)
    return {path: text}


def _repo_root(folder: Path) -> Path:
    """Returns the root of the repo that holds the folder, after checking git's version."""
    version = re.findall(r"\d+", Git(Path.cwd())("--version").line)
    if tuple(map(int, version[:2])) < _MIN_GIT:
        raise CouncilError(f"git {'.'.join(version[:2])} is too old. Install 2.38 or newer.")
    try:
        anywhere = Git(folder.resolve(), {"GIT_CEILING_DIRECTORIES": ""})
        return Path(anywhere("rev-parse", "--show-toplevel").line).resolve()
    except GitError:
        raise CouncilError(f"{folder} is not in a git repo. Name one with --repo.") from None


def _current_branch(repo: Path) -> str:
    """Returns the current branch.

    With a detached HEAD, returns a branch that contains HEAD, preferring main, master or trunk.
    """
    git = Git(repo)
    if branch := git("branch", "--show-current").line:
        return branch
    listing = ("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
    branches = git(*listing, "--contains=HEAD").line.split() or git(*listing).line.split()
    return min(branches, key=lambda name: name not in ("main", "master", "trunk"), default="main")
