"""A `mise.toml` that the person trusts is trusted in the repo's workspaces, and no other is."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support import conda
from tests.support.world import commit
from vault_council._jobs.sandbox.mise_trust import mise_trust


@pytest.mark.parametrize(
    ("links", "setting", "variable", "trusted"),
    [
        ([], "", "", None),
        (["code/other", "code"], "", "", None),
        (["code/repo"], "", "", "w"),
        (["code/repo/web"], "", "", "w/web"),
        ([], "~/code", "", "w"),
        ([], "~/elsewhere", "", None),
        ([], "", "/", "w"),
    ],
)
def test_which_folders_are_trusted(tmp_path, links, setting, variable, trusted):
    (state := tmp_path / ".local/state/mise/trusted-configs").mkdir(parents=True)
    for number, target in enumerate(links):
        (state / str(number)).symlink_to(tmp_path / target)
    (config := tmp_path / ".config/mise").mkdir(parents=True)
    (config / "config.toml").write_text(f'[settings]\ntrusted_config_paths = ["{setting}"]\n')
    env = {"HOME": str(tmp_path), "MISE_TRUSTED_CONFIG_PATHS": variable}
    expected = [f"MISE_TRUSTED_CONFIG_PATHS={tmp_path / trusted}"] if trusted else []
    assert mise_trust(tmp_path / "code/repo", tmp_path / "w", env) == expected


@pytest.mark.long
def test_with_the_real_mise(world, monkeypatch):
    mise = conda.program("mise", "mise=2026.4.3")
    monkeypatch.setenv("PATH", f"{Path(mise).parent}{os.pathsep}{os.environ['PATH']}")
    commit(world.repo, {"mise.toml": '[env]\nCOLOUR = "teal"\n'})
    world.configure(sandbox="required")
    script = "MISE_OFFLINE=1 mise exec -- printenv COLOUR > {} 2>&1"
    world.task("Before", script.format("before"))
    world.run()
    subprocess.run([mise, "trust"], cwd=world.repo, check=True)
    world.task("After", script.format("after"))
    world.run()
    assert "not trusted" in world.git("show", "council/T-001:before")
    assert world.git("show", "council/T-002:after") == "teal"
