"""Processes that outlive the daemon. What the supervisor imports needs no library."""

REFRESHING = "refreshing"  # while this file is in a job's folder, its supervisor waits
