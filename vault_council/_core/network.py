"""Says which network a task's jobs get."""

from vault_council._core.facts import TaskFacts
from vault_council._notes.kinds import Project
from vault_council._notes.network import NetworkMode, strictest_network


def network_of(task: TaskFacts, project: Project) -> NetworkMode:
    """Returns the stricter of the task's `network` and its project's."""
    return strictest_network(project.network, task.note.network if task.note else "open")
