"""Sets a test's project up to merge by pull requests."""

import os

from tests.support.gh import GitHub


def use_pull_requests(world, monkeypatch):
    """Gives the repo a remote and a stand-in for gh, sets `merge: pr`, and returns the stand-in."""
    github = GitHub(world.folder)
    monkeypatch.setenv("PATH", f"{github.install()}{os.pathsep}{os.environ['PATH']}")
    world.git("clone", "--quiet", "--bare", ".", github.remote)
    world.git("remote", "add", "origin", github.remote)
    world.git("fetch", "--quiet")
    world.configure(merge="pr", gates="true")
    return github
