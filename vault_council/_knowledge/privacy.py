"""The one gate that note text passes on its way to a model."""

from vault_council._notes.fields import PRIVACY_ORDER, Privacy
from vault_council._notes.kinds import Classified
from vault_kit._body import Body
from vault_kit._note import Note


def release(note: Note, clearance: Privacy) -> Body | None:
    """The body less its comments, or None if a model with this clearance may not see it."""
    classified, _ = Classified.read(note.properties)
    if not classified or PRIVACY_ORDER.index(classified.privacy) > PRIVACY_ORDER.index(clearance):
        return None
    return Body(Body(note.body).without_comments())
