"""Actors in child processes: their settings, and the ways in which they go wrong."""

import pytest
from harness import eventually
from samples import inputs_of, is_running, note, wait_for_calls

MISDEEDS = {
    "exits": ('print("out of luck", file=sys.stderr); sys.exit(7)', "out of luck"),
    "is killed": ("os.kill(os.getpid(), 9)", "signal"),
    "prints words": ('print("Starting up")', "Starting up"),
    "prints other JSON": ("say(result=1)", "not the protocol"),
    "prints bytes": (r'sys.stdout.flush(); os.write(1, b"\xff\xfe\n")', "not the protocol"),
    "floods one line": ('while True: sys.stdout.write("x" * 65536)', "max_document_bytes"),
    "closes its output": ("os.close(1); time.sleep(600)", "closed its standard output"),
    "emits no dtype": ('emit({"text": "x"})', "dtype"),
}
ENDLESS = {
    "sleeps": "time.sleep(600)",
    "floods outputs": 'while True: emit({"dtype": "memo"})',
    "floods its log": 'while True: print("noise" * 20, file=sys.stderr)',
}


def run_with_one_bad_step(site, misdeed, **settings):
    """Checks that only that step is harmed. Returns its dead letter."""
    site.config["retry"]["attempts"] = 2
    site.actor("flaky", f"""
        emit({{"_id": "from-" + input["_id"], "dtype": "memo"}})
        if input["_id"] == "bad":
            if (pid := os.fork()) == 0:
                os.closerange(0, 3)
                time.sleep(600)
                os._exit(0)
            with open("helpers", "a") as helpers:
                print(pid, file=helpers)
            {misdeed}
    """, on=["new.note"], **settings)
    summary = site.run([note("before"), note("bad"), note("after")], "--max-fanout", 10, expect=1)
    assert summary["traces"] == {"complete": 2, "failed": 1}
    assert set(site.export("--dtype", "memo")) == {"from-before", "from-after"}
    pids = [call["pid"] for call in site.calls("flaky")] + (site.folder / "helpers").read_text().split()
    eventually(lambda: not any(map(is_running, pids)), "its processes to end")
    (letter,) = site.json("dead-letters")
    assert letter["actor"] == "flaky"
    return letter


@pytest.mark.parametrize("name", MISDEEDS)
def test_a_misdeed_harms_only_its_own_step(embedded, name):
    misdeed, cause = MISDEEDS[name]
    assert cause in run_with_one_bad_step(embedded, misdeed)["message"]


@pytest.mark.parametrize("name", ENDLESS)
def test_a_step_without_end_times_out(embedded, name):
    assert "timed out" in run_with_one_bad_step(embedded, ENDLESS[name], timeout=1.5)["message"]


def test_an_actor_that_never_answers_is_retried_while_others_go_on(site):
    site.config["retry"]["attempts"] = 2
    site.actor("mute", "time.sleep(600)", on=["new.note"], timeout=1)
    site.actor("lively", 'emit({"_id": "memo", "dtype": "memo"})', on=["new.note"])
    summary = site.run([note("n")], expect=1)
    assert (summary["failed"], summary["invoked"]) == (1, 3)
    (letter,) = site.json("dead-letters")
    assert "mute" in letter["message"] and "timed out" in letter["message"]
    assert "memo" in site.export()


def test_retries_wait_longer_each_time_and_keep_the_step_id(site):
    site.config["retry"]["first_delay"] = 0.1
    site.actor("busy", """
        emit({"dtype": "memo", "at": time.time()})
        say(event={"eventType": "tried"})
        if len(open("busy.calls").readlines()) < 3:
            return {"error": "busy", "retry": True}
    """, on=["new.note"])
    assert site.run([note("n")])["derived"] == 1
    first, second, third = site.calls("busy")
    assert first["step"] == second["step"] == third["step"]
    assert second["time"] - first["time"] > 0.09 and third["time"] - second["time"] > 0.19
    assert len(site.json("events", "--type", "tried")) == 3


def test_a_permanent_failure_is_not_retried_and_can_be_replayed(embedded):
    embedded.actor("broken", 'return {"error": "no such thing", "retry": False}', on=["new.note"])
    embedded.run([note("n")], expect=1)
    assert len(embedded.calls("broken")) == 1
    embedded.actor("broken", 'emit({"_id": "memo", "dtype": "memo"})', on=["new.note"])
    embedded.cli("dead-letters", "replay", "--all")
    assert "memo" in embedded.export() and embedded.json("dead-letters") == []
    assert embedded.json("traces", "show", "n")["state"] == "complete"


def test_where_and_options(embedded):
    embedded.actor("picky", on=["new.*"], where={"kind": "A", "size": 1}, options={"server": "whois.test"})
    embedded.run([note("flat", kind="A", size=1), note("nested", data={"kind": "A", "size": 1.0}),
                  note("other", kind="B", size=1), note("partly", kind="A")])
    assert inputs_of(embedded, "picky") == ["flat", "nested"]
    assert embedded.calls("picky")[0]["options"] == {"server": "whois.test"}


def test_concurrency_is_the_number_of_long_lived_children(site):
    site.actor("trio", 'wait_for_file("go")', on=["new.note"], concurrency=3)
    run = site.start("run", site.write("notes", [note(f"n{i}") for i in range(12)]))
    wait_for_calls(site, "trio", 3)
    site.write("go", "")
    assert run.wait() == 0
    assert (len(site.calls("trio")), len({call["pid"] for call in site.calls("trio")})) == (12, 3)


def test_the_rate_holds_across_children(embedded):
    embedded.actor("polite", on=["new.note"], concurrency=4, rate=20)
    assert embedded.run([note(f"n{i}") for i in range(21)])["seconds"] >= 1
