"""`council why` explains the choice of executor."""


def test_after_an_attempt_it_prints_the_reasons_and_nothing_else_of_the_report(world):
    task = world.task("Add c", "touch c")
    world.run()
    executor = world.report(task)["executor"]
    assert world.council("why", "T-001").splitlines()[1:] == [
        "Attempt 1:",
        "  Complexity score 4 (scope +2, role +2, keywords +0, criteria +0): tier 2.",
        f"  {executor} is chosen: it ranks first of those that are free.",
    ]
