"""`run` when it is killed, interrupted, or not alone."""

import signal

import pytest
from harness import eventually
from samples import (add_walker, edges, inputs_of, is_running, node, node_names, note, release, wait_for_calls,
                     walked)

TREE = {name: [name + "0", name + "1"] for name in ["r", "r0", "r1", "r00", "r01", "r10", "r11"]}
NAMES = sorted({"r", *(child for children in TREE.values() for child in children)})


def start_and_hold(site, *arguments):
    add_walker(site, TREE)
    site.write("hold-r01", "")
    run = site.start("run", *arguments)
    eventually(lambda: "r01" in walked(site), "the held step")
    return run


def test_after_kill_9_the_same_command_gives_the_undisturbed_result(site):
    start_and_hold(site, site.write("root", [node("r")])).kill()
    eventually(lambda: not any(is_running(call["pid"]) for call in site.calls("walker")), "the children to end")
    release(site, "r01")
    assert site.json("run", "root")["traces"] == {"complete": 1}
    stored = site.export()
    assert node_names(stored.values()) == NAMES and len(edges(stored)) == len(NAMES) - 1
    assert walked(site).count("r") == 1


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["SIGINT", "SIGKILL"])
def test_an_unfinished_target_is_taken_up_and_a_finished_one_starts_anew(site, ending):
    command = "--actor", "walker", "r"
    run = start_and_hold(site, *command)
    run.popen.send_signal(ending)
    assert run.wait() == (130 if ending == signal.SIGINT else -ending)
    release(site, "r01")
    assert site.json("run", *command)["traces"] == {"complete": 1}
    assert len(site.json("traces")) == len(site.export("--dtype", "target")) == 1
    assert node_names(site.export().values()) == NAMES[1:]
    assert site.json("run", *command)["invoked"] == len(NAMES)


def test_two_runs_at_once_never_run_the_same_step(site):
    site.actor("slow", 'wait_for_file("go"); emit({"dtype": "memo"})', on=["new.note"], concurrency=2)
    notes = [note(f"n{i:03}") for i in range(200)]
    runs = [site.start("run", site.write(name, notes)) for name in ("one", "two")]
    for run in runs:
        run.wait_for_log("store: ")
    wait_for_calls(site, "slow", 2)
    site.write("go", "")
    assert [run.wait() for run in runs] == [0, 0]
    assert inputs_of(site, "slow") == [document["_id"] for document in notes]
    assert len(site.export("--dtype", "memo")) == 200


def test_a_run_takes_over_from_one_that_dies_beside_it(embedded):
    first = start_and_hold(embedded, embedded.write("root", [node("r")]))
    second = embedded.start("run", "root")
    second.wait_for_log("store: ")
    first.kill()
    release(embedded, "r01")
    assert second.wait() == 0
    assert node_names(embedded.export().values()) == NAMES


def test_a_run_with_other_actors_waits_its_turn_and_loses_none_of_them(embedded):
    embedded.actor("slow", 'wait_for_file("go")', on=["new.note"])
    first = embedded.start("run", embedded.write("first", [{"_id": "n", "dtype": "note"}]))
    eventually(lambda: embedded.calls("slow"), "the first run's step")
    embedded.actor("watcher", on=["new.domain"])
    second = embedded.start("run", "--actor", "domain-enricher", "example.org")
    second.wait_for_log("waiting for another run")
    embedded.write("go", "")
    assert (first.wait(), second.wait()) == (0, 0)
    assert len(embedded.calls("watcher")) == 1
