"""Processes that outlive the daemon. This package imports only the standard library."""
