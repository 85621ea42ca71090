"""The proof, in the situations that are slow to bring about with real processes."""

from tests.simulation import shortcuts
from tests.simulation.disk import property_of
from tests.simulation.world import simulate

GATED = {"gates": True}


def play(story, features=GATED):
    with shortcuts.installed():
        outcome = simulate(0, features, story)
    assert not outcome.failure, outcome
    return outcome


def is_proving(world):
    return any("-proof-" in each.job.key for each in world.runner.running)


def start_a_slow_proof(world, test="test"):
    world.next_time |= {test, "slow proof"}
    world.person.create()
    world.clock.run(until=lambda: is_proving(world))
    world.wait(1)


def report(world):
    return world.disk.notes[min(path for path in world.disk.notes if "/Reports/T-" in path)]


def test_an_approval_takes_the_proofs_turn_and_the_proof_comes_afterwards():
    def story(world):
        start_a_slow_proof(world)
        world.person.approve_all()
        world.wait(15)
        assert property_of(report(world), "verdict") == "merged"

    happened = play(story, GATED | {"gates_parallel": True}).happened
    assert (happened["job ends cancelled"], happened["a proof is fails-without-change"]) == (1, 1)


def test_another_tasks_report_does_not_wait_for_the_turn():
    def story(world):
        start_a_slow_proof(world)
        world.person.create()
        world.wait(20)
        second = world.disk.notes["Council/app/Tasks/Task 2.md"]
        assert property_of(second, "status") == "review"

    outcome = play(story, GATED | {"gates_parallel": True, "teardown": True})
    assert outcome.happened["a proof is fails-without-change"] == 1


def test_work_merges_unreviewed_only_after_a_proof_that_casts_no_doubt():
    def story_with(test):
        def story(world):
            start_a_slow_proof(world, test)
            world.wait(10)
            assert not world.happened["merge commit"]

        return story

    auto = GATED | {"merge: auto": True}
    assert play(story_with("test"), auto).happened["a merge without review"] == 1
    assert not play(story_with("idle test"), auto).happened["merge commit"]


def test_it_begins_afresh_if_the_local_state_is_deleted():
    def story(world):
        start_a_slow_proof(world)
        world.lose_machine_and_state()

    assert play(story).happened["a proof is fails-without-change"] == 1


def test_a_cancelled_task_stops_its_proof():
    def story(world):
        start_a_slow_proof(world)
        world.person.set_status("cancelled")
        world.wait(10)
        assert "no longer on offer" in property_of(report(world), "proof_says")

    assert play(story).happened["job ends cancelled"] == 1


def test_a_later_attempt_stops_it_and_gets_its_own():
    def story(world):
        start_a_slow_proof(world)
        world.person.set_status("rejected")
        world.wait(20)
        assert property_of(report(world), "proof") == "inconclusive"

    assert play(story).happened["a proof is fails-without-change"] == 1


def test_a_gate_that_times_out_is_no_proof():
    def story(world):
        start_a_slow_proof(world)
        world.runner.time_out_all()
        world.wait(10)
        assert property_of(report(world), "proof_says") == "Inconclusive. A gate was cut off."

    play(story)


def test_our_own_trouble_is_no_proof_and_holds_up_nothing():
    def story(world):
        start_a_slow_proof(world)
        world.runner.fail_to_start = "-base"
        world.wait(60)
        assert "could not be run" in property_of(report(world), "proof_says")
        world.person.approve_all()

    assert play(story).happened["merge commit"] == 1
