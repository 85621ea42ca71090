"""Words the notice for a ready note that belongs to no project, and so would never be run."""

import posixpath

from vault_council._notes.catalog import Catalog, Stray, is_inside


def how_to_adopt(stray: Stray, catalog: Catalog) -> str:
    """Returns what the person can do to make the note a project's."""
    folder = posixpath.dirname(stray.path)
    move = f"move it to {'its' if stray.named else 'a'} project's {stray.kind.title()}s folder"
    if not folder:
        return f"It is in no project, so it is not run. To run it, {move}."
    listing = [
        key
        for key, project in catalog.projects.items()
        if any(is_inside(stray.path, each) for each in project.settings.folders)
    ]
    if listing and not stray.named:
        return f"It names no project. Set its `project` to {' or '.join(listing)}, or {move}."
    if awaited := _listing_it_once_allowed(stray, catalog):
        return f"It is not run until you accept the `folders` of {awaited} with `council allow`."
    where = f"the note of the project {stray.named}" if stray.named else "a project's note"
    link = "" if stray.named else ", link to that note in `project`"
    add = f"Add {folder} to `folders` in {where}{link}, and run `council allow`"
    return f"It is in no project's folders, so it is not run. {add}. Or {move}."


def _listing_it_once_allowed(stray: Stray, catalog: Catalog) -> str | None:
    """Returns a project whose note lists the folder already, although that is not in effect."""
    for key in [stray.named] if stray.named else catalog.projects:
        typed = catalog.project_notes[key].note
        if typed and any(is_inside(stray.path, each) for each in typed.folders):
            return key
    return None
