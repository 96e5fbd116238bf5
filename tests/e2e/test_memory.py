"""Memory stays bounded at full size."""

import json
import subprocess

import pytest
from harness import PATIENCE, eventually
from samples import MIB, note, peak_memory, peak_memory_to_the_end

pytestmark = pytest.mark.large
BACKLOG = 200_000


def test_a_step_with_100000_outputs_stores_max_fanout_and_counts_the_rest(embedded):
    embedded.actor("spray", 'for i in range(100_000): emit({"dtype": "drop", "i": i, "text": "x" * 600})',
                   on=["new.note"], timeout=5 * PATIENCE)
    run = embedded.start("run", embedded.write("root", [note("n")]), "--max-fanout", 100)
    # The outputs are 60 MB as text.
    assert peak_memory_to_the_end(run) < 60 * MIB
    assert run.wait() == 3
    assert len(embedded.export("--dtype", "drop")) == 100
    assert "99,900 left out (fanout)" in embedded.cli("traces", "show", "n").stdout


def test_ingest_goes_on_in_bounded_memory_while_an_actor_is_stalled(embedded):
    embedded.actor("stalled", 'wait_for_file("never")', on=["new.note"], timeout=3600)
    embedded.actor("sentinel", on=["new.last"])
    with open(embedded.folder / "backlog", "w") as backlog:
        for i in range(BACKLOG):
            print(json.dumps(note(f"n{i}", text="x" * 600)), file=backlog)
        print(json.dumps(note("last", "last")), file=backlog)
    run = embedded.start("run", "backlog")
    eventually(lambda: embedded.calls("sentinel"), "the last input", 10 * PATIENCE)
    assert peak_memory(run) < 200 * MIB
    assert len(embedded.calls("stalled")) == 1
    run.kill()
    assert embedded.json("traces", "--root", f"n{BACKLOG - 1}")[0]["state"] == "running"

    export = embedded.start("export", stdout=subprocess.PIPE)
    peak = 0
    for count, _ in enumerate(export.popen.stdout, 1):
        peak = max(peak, peak_memory(export)) if count % 1000 == 0 else peak
    assert (export.wait(), count) == (0, BACKLOG + 1)
    assert 0 < peak < 100 * MIB
