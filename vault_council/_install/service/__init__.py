"""Runs the daemon as a service that starts at login."""
