"""The app's registry as WSL sees it. Folders stand in for the Windows drives."""

import json
import sys
from pathlib import Path

import pytest

from vault_kit import obsidian
from vault_kit.obsidian import known_vaults

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="WSL is Linux")


@pytest.fixture
def drives(tmp_path, monkeypatch):
    settings = tmp_path / "wsl.conf"
    settings.write_text(f'[boot]\nsystemd=true\n[automount]\nroot = "{tmp_path}/win/" # mine\n')
    monkeypatch.setattr(obsidian, "_WSL_SETTINGS", settings)
    monkeypatch.setenv("WSL_DISTRO_NAME", "Ubuntu")
    forget_the_folders()
    yield tmp_path / "win"
    forget_the_folders()


def forget_the_folders():
    obsidian._drives_folder.cache_clear()
    obsidian._windows_folders.cache_clear()


def register(drives, *paths):
    """The last of them is the most recent."""
    file = drives / "c/Users/Zoë B/AppData/Roaming/obsidian/obsidian.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    vaults = {str(number): {"path": path, "ts": number} for number, path in enumerate(paths)}
    file.write_text(json.dumps({"vaults": vaults}))


def made(folder):
    folder.mkdir(parents=True)
    return folder


def test_vaults_on_windows_drives_are_found(drives):
    notes, work = made(drives / "c/Users/Zoë B/My Notes"), made(drives / "d/Work")
    register(drives, r"C:\Users\Zoë B\My Notes", r"E:\Unplugged", r"D:\Work")
    assert known_vaults() == [work, notes]


@pytest.mark.parametrize(
    ("share", "is_found"),
    [
        (r"\\wsl.localhost\Ubuntu", True),
        (r"\\wsl$\ubuntu", True),
        (r"\\wsl.localhost\Debian", False),
        (r"\\nas\Ubuntu", False),
    ],
)
def test_a_vault_on_a_share_is_found_only_in_this_distribution(drives, tmp_path, share, is_found):
    vault = made(tmp_path / "vault")
    register(drives, share + str(vault).replace("/", "\\"))
    assert known_vaults() == ([vault] if is_found else [])


def test_the_profiles_are_listed_once_and_a_new_vault_is_still_seen(drives, monkeypatch):
    register(drives)
    assert known_vaults() == []
    work = made(drives / "d/Work")
    register(drives, r"D:\Work")
    with monkeypatch.context() as patch:
        patch.delattr(Path, "iterdir")
        assert known_vaults() == [work]


@pytest.mark.parametrize("text", ["", "[automount]\nenabled = true\n", "not settings at all"])
def test_the_drives_are_in_mnt_unless_the_settings_say_otherwise(drives, text):
    obsidian._WSL_SETTINGS.write_text(text)
    assert obsidian._drives_folder() == Path("/mnt")
