"""Has the real product do a night's work on a small shop: 27 tasks, ten of which need the person.

Only the models are scripted. Each task's note holds the shell script that stands for its executor.
"""

import json
import shutil
from dataclasses import dataclass, field

from tests.support.world import World, wait_for

RISKY, EMPTY, ORDINARY = (
    "Retry declined payments",
    "Tidy the logging setup",
    "Round totals to cents",
)
PLAN = "Council/app/Plans/Order export.md"

_REPO = {
    "README.md": "# Shop\n",
    ".gitignore": "__pycache__/\n",
    "requirements.txt": "requests==2.32.3\n",
    ".github/workflows/ci.yml": "on: push\njobs:\n  test:\n    timeout-minutes: 10\n",
    "shop/__init__.py": "",
    "shop/cart.py": "def total(prices):\n    return sum(prices)\n",
    "shop/payments.py": "def charge(amount):\n    return amount > 0\n",
    "shop/settings.py": "CURRENCY = 'EUR'\n",
    "tests/__init__.py": "",
    "tests/test_payments.py": (
        "import unittest\n\nfrom shop.payments import charge\n\n\n"
        "class Payments(unittest.TestCase):\n"
        "    def test_charge(self):\n        self.assertTrue(charge(5))\n\n"
        "    def test_no_free_charge(self):\n        self.assertFalse(charge(0))\n"
    ),
}
# It has concerns about any change to the CI workflow, and approves the others.
_REVIEWER = r"""
if grep -q continue-on-error .github/workflows/ci.yml; then
  printf 'CI now passes when tests fail, and a test was removed.\n\nVerdict: concerns\n'
else
  printf 'It does what the task asks.\n\nVerdict: approve\n'
fi
"""


@dataclass
class Card:
    """A task, the files that it may change, and what its executor does."""

    title: str
    scope: str
    script: str = ""
    properties: dict = field(default_factory=dict)


def _module(name, functions):
    body = r"def %s_%s(order):\n    return order.get(%s)\n\n\n"
    return f"for n in $(seq {functions}); do printf '{body}' {name} $n $n; done > shop/{name}.py"


def _test(name, imports, assertion):
    lines = ["import unittest", imports, "class Case(unittest.TestCase):", "    def test(self):"]
    quoted = " ".join(f"'{line}'" for line in (*lines, f"        {assertion}"))
    return f"printf '%s\\n' {quoted} > tests/test_{name}.py"


def _small(title, name, **properties):
    script = f"{_module(name, 4)}\nreport done 'Added shop/{name}.py.'"
    return Card(title, f"shop/{name}.py", script, properties)


def _asks(title, name, question, options, **properties):
    header = f"question: {question}\\noptions: [{options}]\\n"
    return Card(title, f"shop/{name}.py", f"report blocked '' '{header}'", properties)


def _holds(title, name, **properties):
    return Card(title, f"shop/{name}.py", "hold", properties)


def _after(*titles):
    return [f"[[{title}]]" for title in titles]


_MERGED = [
    _small("Add a health check", "health"),
    _small("Validate postcodes", "postcodes"),
    _small("Show stock levels", "stock"),
    _small("Cache exchange rates", "rates"),
    _small("Add order notes", "notes"),
    _small("Sort products by price", "sorting"),
]
_PLAN_MERGED = [_small("Define the export schema", "schema"), _small("C++ bindings", "bindings")]
_PLAN_QUESTION = _asks(
    "Export orders as CSV",
    "export",
    "Should refunded orders be in the export, or left out?",
    "Include them, Leave them out",
    depends_on=_after("Define the export schema"),
)
_PLAN_RUNNING = _holds("Export orders as JSON", "as_json", depends_on=_after("C++ bindings"))
_PLAN_QUEUED = [
    _small("Add the download button", "button", depends_on=_after(_PLAN_QUESTION.title)),
    _small(
        "Email the export weekly",
        "weekly",
        depends_on=_after("Add the download button", _PLAN_RUNNING.title),
    ),
]
_WAITS_FOR_A_STASH = Card(
    "Make the currency configurable",
    "shop/settings.py",
    "echo \"LOCALE = 'de'\" >> shop/settings.py; report done 'Added a setting.'",
)
_OVERNIGHT = [
    Card(EMPTY, "shop/__init__.py", "report done 'The logging setup is already tidy.'"),
    Card(
        ORDINARY,
        "shop/cart.py, tests/test_cart.py",
        "sed -i.bak 's/sum(prices)/round(sum(prices), 2)/' shop/cart.py; rm shop/cart.py.bak\n"
        + _test("cart", "from shop.cart import total", "self.assertEqual(total([.1, .2]), .3)")
        + "\nreport done 'Totals are rounded to two places, with a test for 0.1 + 0.2.'",
    ),
    Card(
        "Document the refund policy",
        "docs/refunds.md",
        "mkdir -p docs; seq -f 'Rule %g.' 12 > docs/refunds.md; report done 'Wrote the page.'",
        {"priority": "low", "role": "docs"},
    ),
    Card(
        "Reject empty baskets",
        "shop/basket.py, tests/test_basket.py",
        _module("basket", 6)
        + "\n"
        + _test("basket", "from shop.cart import total", "self.assertEqual(total([]), 0)")
        + "\nreport done 'An empty basket is refused at checkout.'",
    ),
    Card(
        "Speed up product search",
        "tests/test_search.py",
        _test("search", "", "self.assertLess(3, 1)") + "\nreport done 'Added an index.'",
    ),
    _asks(
        "Add gift cards",
        "gift_cards",
        "Should a gift card expire after one year, or never?",
        "One year, Never",
    ),
    _small("Add a wish list", "wishes", status="redy"),
    Card(
        RISKY,
        "shop/retry.py, shop/payments.py, tests/test_payments.py, requirements.txt, .github/",
        _module("retry", 98)
        + "\necho 'RETRIES = 5' >> shop/payments.py; echo tenacity >> requirements.txt"
        "\necho '    continue-on-error: true' >> .github/workflows/ci.yml"
        "\nhead -n 8 tests/test_payments.py > kept; mv kept tests/test_payments.py"
        "\nreport done 'A declined payment is tried up to five more times, with growing waits.'",
        {"priority": "urgent"},
    ),
    _small("Email a receipt after a retry", "receipts", depends_on=_after(RISKY)),
    _small("Show rounded totals on invoices", "invoices", depends_on=_after(ORDINARY)),
    _small("Add a dark theme", "theme", status="draft"),
    _small("Translate the checkout", "translations", status="draft"),
    _small("Import products from a file", "imports", status="draft"),
]
_RUNNING = _holds("Paginate the order list", "pages")


def build(folder):
    """Leaves a copy of the vault in `folder/morning`, and `council status` in `status.json`."""
    (folder / "my vault/.obsidian").mkdir(parents=True)
    world = World(folder, _REPO)
    try:
        _work_through_the_night(world)
        with world.watching():
            _start_the_morning(world)
            (folder / "status.json").write_text(world.council("status", "--json"))
            shutil.copytree(world.vault, folder / "morning")
    finally:
        world.stop_jobs()


def _write(world, card):
    return world.task(card.title, card.script, scope=card.scope, **card.properties)


def _fill_in(world, card):
    """Gives a draft of the plan its script, and starts it."""
    note = world.note(f"Council/app/Tasks/{card.title}.md")
    note.append(f"\n```sh\n{card.script}\n```\n")
    return note.set(status="ready", scope=card.scope, **card.properties)


def _work_through_the_night(world):
    first = world.executor("day-coder", roles="implement, docs")
    world.executor("reviewer", adapter="command", command=["sh", "-c", _REVIEWER], roles="review")
    world.configure(setup=None, gates="python3 -m unittest -q", max_parallel=4)
    steps = [*_PLAN_MERGED, _PLAN_QUESTION, _PLAN_RUNNING, *_PLAN_QUEUED]
    checklist = "".join(f"- [ ] {card.title}\n" for card in steps)
    world.note(PLAN).write(f"---\nstatus: ready\n---\n{checklist}")
    merged = [_write(world, card) for card in _MERGED]
    world.run()
    merged += [_fill_in(world, card) for card in _PLAN_MERGED]
    world.run()
    world.merge(*merged)
    # The first executor is trusted by now, so its work would get no second opinion.
    first.set(enabled=False)
    world.executor("night-coder", roles="implement, docs")
    world.project.set(second_opinion=True)
    for card in (_WAITS_FOR_A_STASH, *_OVERNIGHT):
        _write(world, card)
    _fill_in(world, _PLAN_QUESTION)
    world.run()


def _start_the_morning(world):
    for card in _PLAN_QUEUED:
        _fill_in(world, card)
    running = [_fill_in(world, _PLAN_RUNNING), _write(world, _RUNNING)]
    (world.repo / "shop/settings.py").write_text("CURRENCY = 'CHF'\n")
    world.report(world.note(f"Council/app/Tasks/{_WAITS_FOR_A_STASH.title}.md")).tick("Approve")
    for note in running:
        world.wait(note, status="running")
        world.wait_until_holding(note["id"])

    def views_are_current():
        status = json.loads(world.council("status", "--json"))
        texts = [row["text"] for name in ("needs_you", "running") for row in status[name]]
        shown = world.note("Council/Dashboard data.md")["row_texts"]
        is_waiting = any("stash" in text for text in texts)
        return is_waiting and all(a[:40] in b for a, b in zip(texts, shown, strict=False))

    wait_for(views_are_current, "the merge waits for a stash, and the views say so")
