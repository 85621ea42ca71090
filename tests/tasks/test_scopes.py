"""A task's scope and the project's `always_in_scope`, from the notes to the commit."""


def test_every_task_may_change_what_is_always_in_scope(world):
    world.project.set(always_in_scope="CHANGES.md")
    script = "grep -q '^Any task may.*CHANGES' .council/TASK.md && touch CHANGES.md; touch other"
    world.task("Page", f"mkdir -p 'app/[id]'; touch 'app/[id]/page.tsx'; {script}").set(
        scope="app/[id]/page.{ts,tsx}"
    )
    world.run()
    added = world.files_on("council/T-001") - world.files_on("main")
    assert added == {"app/[id]/page.tsx", "CHANGES.md"}


def test_a_scope_that_matches_nothing_is_pointed_out(world):
    mistyped = world.task("Mistyped", "echo more >> a.txt", scope="*.tx", status="draft")
    others = [world.task(each, scope=each, status="draft") for each in ("new.py", "a.t[x]t")]
    world.run()
    warning = "In its scope, *.tx matches no file in the repo."
    assert warning in mistyped["why"]
    assert not any("matches no file" in each["why"] for each in others)
    mistyped.set(status="ready")
    world.run()
    assert warning in world.report(mistyped).text
