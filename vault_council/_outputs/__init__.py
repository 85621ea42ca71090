"""Tasks whose result is a note: what may be written, its review, and writing it."""
