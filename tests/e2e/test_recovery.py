"""Lost tickets, and inputs that take the whole process down."""

import signal
import subprocess

import pytest
from harness import BINARY, PATIENCE, eventually
from samples import inputs_of, note, of_type, wait_for_calls
from stores import delete_queue

PROBE_PLUGIN = BINARY.parent / "tests" / "unit" / "plugin" / "libprobe_plugin.so"


@pytest.mark.parametrize("server_runs", [True, False])
def test_traces_finish_though_their_queue_is_deleted(site, server_runs):
    site.actor("slow", 'wait_for_file("go")', on=["new.note"])
    server = site.serve()
    # More than a server takes ahead.
    notes = [note(f"n{n:03}") for n in range(300)]
    server.post("/documents/bulk", notes)
    wait_for_calls(site, "slow")
    if not server_runs:
        server.kill()
    delete_queue(site, "starflow.steps.slow")
    site.write("go", "")
    server = server if server_runs else site.serve()
    eventually(lambda: {trace["state"] for trace in server.list("/traces")} == {"complete"}, "every trace to end")
    calls = inputs_of(site, "slow")
    assert sorted(set(calls)) == [document["_id"] for document in notes]
    assert len(calls) == len(notes) + (not server_runs)


def run_until_it_survives(site, documents):
    """The signal that ended each run, and then the exit code."""
    codes = []
    while len(codes) < 10 and (not codes or codes[-1] < 0):
        command = site.command("run", site.write("input.jsonl", documents))
        codes.append(subprocess.run(command, cwd=site.folder, env=site.environment(), timeout=PATIENCE).returncode)
    return codes


@pytest.mark.parametrize("attempts", [2, 4])
def test_an_input_that_crashes_the_process_becomes_a_dead_letter_alone(site, attempts):
    site.config["retry"]["attempts"] = attempts
    site.config["actors"]["probe"] = {"plugin": str(PROBE_PLUGIN), "concurrency": 2}
    site.actor("bystander", "time.sleep(0.01)", on=["new.domain"])
    documents = [note(f"d{n}", "domain", record=f"d{n}.example") for n in range(30)]
    documents[17]["fatal"] = True
    assert run_until_it_survives(site, documents) == [-signal.SIGABRT] * attempts + [1]
    (letter,) = site.json("dead-letters")
    assert f"probe failed on d17 after {attempts} attempts: the process died" in letter["message"]
    assert len(of_type(site.export(), "note")) == 29
    assert set(inputs_of(site, "bystander")) == {document["_id"] for document in documents}


def test_so_do_several_that_get_it_killed(site):
    site.config["retry"]["attempts"] = 2
    site.actor("greedy", 'os.kill(os.getppid(), 9) if input.get("fatal") else emit({"dtype": "seen"})', on=["new.note"])
    documents = [note(f"n{n}", **({"fatal": True} if n in (3, 4) else {})) for n in range(12)]
    assert run_until_it_survives(site, documents)[-1] == 1
    assert sorted(letter["message"].split()[4] for letter in site.json("dead-letters")) == ["n3", "n4"]
    assert len(of_type(site.export(), "seen")) == 10
