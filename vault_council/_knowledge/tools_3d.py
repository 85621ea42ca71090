"""Finds the 3D programs on this machine, which decide how an executor is told to deliver."""

import os
import shutil
from pathlib import Path

ROLES_3D = ("assets", "3d")  # the roles whose briefs name these programs
_MAC_BLENDER = "/Applications/Blender.app/Contents/MacOS/Blender"


def find_3d_tools() -> dict[str, str | None]:
    """Returns the command for each 3D program, or None for one that is not installed."""
    root = os.environ.get("UE_ROOT")
    editors = Path(root).glob("Engine/Binaries/*/UnrealEditor-Cmd*") if root else ()
    return {
        "Blender": shutil.which("blender") or shutil.which(_MAC_BLENDER),
        "Unreal": next(filter(None, map(shutil.which, sorted(editors))), None),
    }
