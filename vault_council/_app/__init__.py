"""Paths that release 0.1.0 wrote into notes. Each only forwards to where its code is now."""
