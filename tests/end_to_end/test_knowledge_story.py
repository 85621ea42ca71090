"""Knowledge flows both ways: from research into a note, into work, and from the code back."""

import pytest

from vault_kit.note import parse

pytestmark = pytest.mark.long

FILES = {
    "ledger/money.py": "def round_to_cents(amount):\n    return round(amount, 2)\n",
    "ledger/invoice.py": "TOTAL = 0\n",
}
# Each script learns the function's name from what it is given, and never from its own task.
RESEARCH = r"""
name=$(sed -n 's/^def \([a-z_]*\).*/\1/p' ledger/money.py)
cat > .council/OUTPUT.md <<END
# Rounding of invoice totals

Invoice totals are rounded once, after tax, so that invoices agree with the bank.
All rounding goes through \`$name()\` in \`ledger/money.py\`.
END
"""
BUILD = r"""
name=$(sed -n 's/^All rounding goes through `\([a-z_]*\).*/\1/p' .council/TASK.md)
grep -q 'Rounding design' .council/knowledge/INDEX.md
echo "from ledger.money import ${name:?}" >> ledger/invoice.py
"""
RENAME = "perl -pi -e 's/round_to_cents/to_minor_units/' ledger/*.py"
UPDATE = r"""
name=$(sed -n 's/^def \([a-z_]*\).*/\1/p' ledger/money.py)
perl -pi -e "s/round_to_cents/$name/" .council/OUTPUT.md
"""


def test_a_design_note_is_written_found_outdated_and_updated(make_world):
    world = make_world(FILES)
    world.executor()
    world.configure(gates="grep -q def ledger/money.py")
    for subject in ("Holiday rota", "Logo colours", "Hiring"):
        world.note(f"Council/app/{subject}.md").write(f"Some thoughts about the {subject}.\n")
    note = world.note("Council/app/Rounding design.md")

    research = world.task("Research", RESEARCH, output="[[Rounding design]]")
    world.run()
    assert (world.report(research)["flagged"], note.path.exists()) == ("false", False)
    world.merge(research)
    assert research["status"] == "merged"
    assert "`round_to_cents()` in `ledger/money.py`" in note.text
    assert world.git("rev-list", "--count", "--all") == "1"
    note.append("\n%% Ask the bank about yen. %%\n")

    build = world.task("Add tax", BUILD, "Invoice totals must be rounded after tax.")
    world.run()
    assert "Found by search: [[Council/app/Rounding design|" in world.report(build).text
    assert "## Outdated notes" not in world.report(build).text
    world.merge(build)
    assert "import round_to_cents" in world.git("show", "main:ledger/invoice.py")

    rename = world.task("Rename it", RENAME)
    world.run()
    listed = world.report(rename).text.partition("## Outdated notes")[2].partition("\n## ")[0]
    assert "Rounding design" in listed
    assert "All rounding goes through" in listed
    world.merge(rename)
    (doubt,) = world.inbox("outdated")
    world.task("Later", body="See [[Rounding design]].", status="draft")
    assert "This note is doubtful" in world.council("context", "Later", "--vault", world.vault)

    doubt.tick("Draft an update")
    world.run()
    update = world.note("Council/app/Tasks/Update Rounding design.md")
    assert update["status"] == "draft"
    update.append(f"\n```sh\n{UPDATE}\n```\n").set(status="ready")
    world.run()
    assert "> +All rounding goes through `to_minor_units()`" in world.report(update).text
    before = parse(note.text).body
    world.merge(update)

    assert update["status"] == "merged"
    assert parse(note.text).body == before.replace("round_to_cents", "to_minor_units") != before
    assert len(note["output_of"]) == 2
    assert not [each for each in world.inbox("outdated") if each["status"] in ("open", "updating")]
    assert "This note is doubtful" not in world.council("context", "Later", "--vault", world.vault)
