"""Runs the driver as a program, as its manifest asks."""

from vault_council._executors.acp import main

main()
