"""Runs `_install/demo/scripted_executor.py`, for demo vaults whose notes name this path."""

import runpy
from pathlib import Path

if __name__ == "__main__":
    runpy.run_path(
        str(Path(__file__).parents[1] / "_install/demo/scripted_executor.py"), run_name="__main__"
    )
