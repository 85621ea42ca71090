"""Processes that outlive the daemon. This package imports only the standard library."""

REFRESHING = "refreshing"  # while this file is in a job's folder, its supervisor waits
