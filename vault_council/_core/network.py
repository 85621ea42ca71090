"""Says which network a task's jobs get."""

from collections.abc import Iterable

from vault_council._core.facts import TaskFacts
from vault_council._notes.kinds import Project, Task
from vault_council._notes.knowledge_kinds import Plan
from vault_council._notes.network import NetworkMode, strictest_network


def network_of(task: TaskFacts, project: Project) -> NetworkMode:
    """Returns the stricter of the task's `network` and its project's."""
    return strictest_network(project.network, task.note.network if task.note else "open")


def with_network(project: Project, *modes: NetworkMode) -> Project:
    """Returns the project's settings with the strictest of its `network` and these."""
    return project.model_copy(update={"network": strictest_network(project.network, *modes)})


def with_network_of(tasks: Iterable[TaskFacts], project: Project) -> Project:
    """Returns the project's settings for a job that runs the code of all these tasks."""
    return with_network(project, *(network_of(task, project) for task in tasks))


def inherited_network(origin: Task | Plan | Project | None) -> dict[str, str]:
    """Returns the `network` property of a note that is made from what this work produced."""
    return {"network": "restricted"} if origin and origin.network == "restricted" else {}
