"""Keeps the paths that release 0.1.0 wrote into notes. Each forwards to where its code is now."""
