class CouncilError(Exception):
    """A problem that the person can fix. The message states it in one sentence, then the fix."""
