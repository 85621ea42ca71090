"""A person's own notes, made up."""

import random
from datetime import date, timedelta
from itertools import accumulate

_SYLLABLES = [c + v for c in "bcdfghklmnprstvz" for v in "aeiou"]


def fill(vault, notes):
    """Notes of about 1.5 kB, with Zipf's word counts, properties and links; 100 to a folder."""
    chance = random.Random(0)
    words = ["".join(chance.choices(_SYLLABLES, k=chance.randint(1, 4))) for _ in range(50_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    lines = [" ".join(chance.choices(words, cum_weights=weights, k=12)) for _ in range(50_000)]
    for number in range(notes):
        folder = vault / f"Notes/{number // 100}"
        if number % 100 == 0:
            folder.mkdir(parents=True, exist_ok=True)
        tags = "".join(f"  - {tag}\n" for tag in chance.sample(words[:50], 2))
        header = f"---\ncreated: 2024-{number % 12 + 1:02}-05\ntags:\n{tags}rank: {number}\n---\n"
        links = " and ".join(f"[[Note {chance.randrange(notes)}]]" for _ in range(3))
        body = ".\n".join(chance.choices(lines, k=chance.randint(5, 35)))
        (folder / f"Note {number}.md").write_text(f"{header}# Note\n\n{body}.\n\nSee {links}.\n")


def add_daily_notes(world, days):
    """Each has a line that the daemon has made a draft of. All but the last 30 are ticked."""
    world.configure(folders=["Daily"])
    notes = [world.note(f"Daily/{date(2024, 1, 1) + timedelta(day)}.md") for day in range(days)]
    diary = "A paragraph about the day, with a link to [[Note 1]].\n\n" * 20
    for day, note in enumerate(notes):
        todo = f"- [ ] Shop\n- [ ] Look into report {day} #council ⏫\n\t- See log {day}.\n"
        note.write(f"# Today\n\n{todo}\n{diary}")
    world.council("run", "--vault", world.vault)
    assert all("→ T-" in note.text for note in notes)
    for note in notes[:-30]:
        note.tick("Look into")
