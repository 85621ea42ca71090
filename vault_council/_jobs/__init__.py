"""Runs jobs, which are processes that outlive the daemon.

The supervisor imports this package, so this file must import nothing.
"""

REFRESHING = "refreshing"  # while this file is in a job's folder, its supervisor waits
