class CouncilError(Exception):
    """Something that the person can mend. The message is one sentence, then the fix."""
