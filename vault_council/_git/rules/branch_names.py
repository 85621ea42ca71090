"""The name of a task's branch."""


def branch_name(task_id: str) -> str:
    return f"council/{task_id}"
