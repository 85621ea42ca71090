"""Sets how work is shared between the chair and the executors, and reports the budget."""

from collections.abc import Mapping

from vault_council._calls.rules.caps import project_cap_reached, spent_today
from vault_council._chair.rules import delegation
from vault_council._core.facts import Facts
from vault_council._errors import CouncilError
from vault_council._executors.manifest import manifests
from vault_council._executors.rules import routing
from vault_council._notes.kinds import Project
from vault_council._snapshot.command_session import Session
from vault_council._snapshot.find_vault import find_project
from vault_council._usage.commands import with_current_usage
from vault_council._usage.rules.wording import usage_by_executor
from vault_kit import clock
from vault_kit.edit import set_properties

SETTINGS = ("delegation", "borderline", "plan_assist", "review_assist", "coder")
_SAME_QUOTA = "A Claude coder spends the same quota as the chair."


def settings(
    session: Session, project: str | None, changes: Mapping[str, str]
) -> dict[str, object]:
    """Writes the given settings to the project's note, and returns all of them.

    They take effect without `council allow`. A `note` is added if the coder is Claude.
    """
    snapshot = session.snapshot()
    key = find_project(snapshot.catalog, snapshot.allowed, project)
    wanted = {name.replace("-", "_"): value for name, value in changes.items() if value}
    if unknown := wanted.keys() - set(SETTINGS):
        names = ", ".join(SETTINGS).replace("_", "-")
        raise CouncilError(f"There is no setting {min(unknown)}. Use {names}.")
    read, problem = Project.read(wanted)
    if problem or read is None:
        raise CouncilError(f"Nothing was changed, since {problem}.")
    values = {name: _checked(name, getattr(read, name), snapshot.facts) for name in wanted}
    path = snapshot.catalog.project_notes[key].path
    session.vault.update(path, lambda text: set_properties(text, values))
    now = {name: getattr(snapshot.catalog.settings_of(key), name) for name in SETTINGS} | values
    return now | {"note": _SAME_QUOTA} if _is_claude(str(now["coder"]), snapshot.facts) else now


def _checked(setting: str, value: str | bool, facts: Facts) -> str | bool:
    """Returns the value with an executor's name as its note spells it. Refuses an unknown name."""
    if isinstance(value, bool) or setting in ("delegation", "borderline"):
        return value
    if setting == "coder" and value == "executors":
        return value
    if name := routing.executor_named(value, facts):
        return name
    unknown = f"There is no executor {value}."
    names = ", ".join(sorted(facts.executors))
    if setting != "coder":
        raise CouncilError(f"{unknown} {setting.replace('_', '-')} takes on, off or {names}.")
    if value in manifests():
        raise CouncilError(f"{unknown} Install it and run `council setup`, or use {names}.")
    if not any(each.settings.adapter == "claude" for each in facts.executors.values()):
        raise CouncilError(
            f"{unknown} A Claude coder needs a Claude executor. Run `council setup` first."
        )
    return value


def _is_claude(coder: str, facts: Facts) -> bool:
    if coder == "executors":
        return False
    name = routing.executor_named(coder, facts)
    return name is None or facts.executors[name].settings.adapter == "claude"


def should_delegate(
    session: Session, project: str | None, kind: delegation.WorkKind, lines: int, files: int
) -> dict[str, str]:
    """Returns the project's advice on delegating work of this kind and size."""
    snapshot = session.snapshot()
    key = find_project(snapshot.catalog, snapshot.allowed, project)
    advice, why = delegation.should_delegate(snapshot.catalog.settings_of(key), kind, lines, files)
    return {"advice": advice, "why": why}


def budget(session: Session, project: str | None) -> dict[str, object]:
    """Returns the project's spending today, its caps, and each executor's state and usage."""
    snapshot, now = with_current_usage(session, session.snapshot()), clock.now()
    facts, key = snapshot.facts, find_project(snapshot.catalog, snapshot.allowed, project)
    today = [spend for spend in spent_today(facts, now) if spend.project == key]
    caps = {"max_tokens", "max_usd", "daily_tokens", "daily_usd"}
    usage = usage_by_executor(facts)
    return {
        "today": {
            "tokens": sum(spend.tokens or 0 for spend in today),
            "usd": round(sum(spend.usd or 0 for spend in today), 4),
            "calls_of_unknown_cost": sum(spend.usd is None for spend in today),
        },
        "caps": facts.projects[key].settings.model_dump(include=caps, exclude_none=True),
        "held": project_cap_reached(key, facts, now),
        "executors": {
            name: routing.ineligible_reason(each, "public")
            or routing.unavailable_reason(each, facts, now)
            or "can work"
            for name, each in facts.executors.items()
        },
        **({"usage": usage} if usage else {}),
    }
