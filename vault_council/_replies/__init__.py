"""Reads what models write: typed replies, reports and verdicts. Everything here is pure."""
