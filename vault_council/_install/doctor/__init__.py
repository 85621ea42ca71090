"""Implements `council doctor`, which checks the setup and names the fix for each problem."""
