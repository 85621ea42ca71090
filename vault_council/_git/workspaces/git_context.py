"""What a workspace needs to know of its project and its task in order to work with git."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class GitContext:
    """The names in a workspace's stand-in repository, and the real commits behind them."""

    base: str = "main"  # the name of the base branch
    trunk: str = ""  # the real ref of the base; without one, what is checked out is the base
    remote: str = "origin"
    branch: str = "work"  # the name of the branch that is checked out
    fork: str = ""  # the commit at which the work began; without one, the merge base is used
    full_history: bool = False
    writable: Sequence[str] = ()  # what jobs may write outside it; no filter is run from there
    # Gemini's own tools can neither search nor read what git ignores, and a job that only reads
    # has no shell to use instead.
    ignores_our_folder: bool = True
