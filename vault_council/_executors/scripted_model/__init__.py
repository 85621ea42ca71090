"""A scripted model on loopback, which drives a real coding-agent CLI with no account.

The sandbox trial uses it to make a CLI run a command and edit a file for free. The tests use it
in place of every paid model.
"""
