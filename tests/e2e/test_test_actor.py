import json
import re

import pytest
from harness import ROOT, lineage

MESSAGES = ROOT / "examples" / "messages.jsonl"
NOTE = '{"_id": "n1", "dtype": "note"}'


def without_dates(document):
    return {key: value for key, value in document.items() if key not in ("_rev", "dateAdded", "dateUpdated")}


def test_it_shows_what_a_run_stores_and_makes_no_data_folder(embedded):
    message = MESSAGES.read_text().splitlines()[0]
    first, *records = embedded.json("test-actor", "url-extractor", "-", stdin=message)
    assert first == {"input": "message-1"}
    assert [list(record) for record in records] == [["emit"], ["relate"]]
    assert [path.name for path in embedded.folder.iterdir()] == ["starflow.toml"]

    embedded.cli("run", "-", stdin=message)
    stored = embedded.export()
    for (document,) in (record.values() for record in records):
        assert without_dates(document) == without_dates(stored[document["_id"]])


def test_text_is_a_target_with_the_same_ids_in_every_run(embedded):
    records = embedded.json("test-actor", "domain-enricher", "https://Example.org/a.json")
    assert records[1]["emit"]["_id"] == "domain:default:example.org"
    assert lineage(records[1]["emit"])["parent_id"] == records[0]["input"]
    embedded.write("expected.json", json.dumps(records, indent=2))
    embedded.cli("test-actor", "domain-enricher", "https://Example.org/a.json", "--expect", "expected.json")


def test_a_disabled_actor_runs_and_a_target_names_a_stored_document(embedded):
    embedded.actor("echo", "emit({'dtype': 'copy', 'of': request['document']['dtype']})", enabled=False)
    records = embedded.json("test-actor", "echo", "n1", "--stored", embedded.write("stored.json", NOTE))
    assert records[1]["emit"]["of"] == "note"


def test_a_failure_keeps_only_events_and_can_be_expected(embedded):
    embedded.actor("fails", """
        emit({"dtype": "lost"})
        say(event={"eventType": "tried"})
        return {"error": "no luck", "retry": False}""")
    done = embedded.cli("test-actor", "fails", NOTE, expect=1)
    assert done.stdout == 'input n1\n  event tried: ""\n  error no luck (permanent)\n'
    assert "a server would not give n1 to fails" in done.stderr

    records = embedded.json("test-actor", "fails", NOTE, expect=1)
    records[1]["event"]["timestamp"] = 1
    embedded.cli("test-actor", "fails", NOTE, "--expect", embedded.write("expected", records))
    records[2]["retry"] = True
    done = embedded.cli("test-actor", "fails", NOTE, "--expect", embedded.write("expected", records), expect=1)
    assert "~ input n1: error no luck: (retry): expected true, got false" in done.stdout


def test_time_outs_fanout_and_guards_hold(embedded):
    embedded.actor("slow", "time.sleep(600)", timeout=0.2)
    assert embedded.json("test-actor", "slow", "x", expect=1)[1] == {"error": "timed out after 0.2 s", "retry": True}
    embedded.actor("many", "for n in range(5): emit({'dtype': 'note', 'n': n})")
    assert embedded.json("test-actor", "many", "x", "--max-fanout", 2)[-1] == {"left_out": 3}
    assert embedded.json("test-actor", "many", "example.org", "--deny", "example.org")[1:] == [{"stopped": "scope"}]
    assert embedded.json("test-actor", "many", "x", "--max-depth", 0)[1:] == [{"stopped": "depth"}]
    assert len(embedded.calls("many")) == 1


def test_differences_name_the_output_and_the_field_and_ignore_dates_and_order(embedded):
    embedded.actor("a", "for key in 'abc': emit({'dtype': 'note', 'in': {'n': 1}}, key=key)")
    first, *records = embedded.json("test-actor", "a", NOTE)
    for (document,) in (record.values() for record in records):
        document["dateAdded"] = document["dateUpdated"] = 1
    embedded.write("expected", [first, *reversed(records)])
    assert embedded.json("test-actor", "a", NOTE, "--expect", "expected") == {"matches": True, "differences": []}

    embedded.actor("a", "for key in 'abd': emit({'dtype': 'note', 'in': {'n': 1 + (key == 'b')}}, key=key)")
    assert embedded.cli("test-actor", "a", NOTE, "--expect", "expected", expect=1).stdout.splitlines() == [
        "~ input n1: emit note:default:b: in.n: expected 1, got 2",
        "- input n1: emit note:default:c: expected, and missing",
        "+ input n1: emit note:default:d: not expected",
        "- input n1: relate n1 -derived-from-> note:default:c: expected, and missing",
        "+ input n1: relate n1 -derived-from-> note:default:d: not expected",
        "5 differences from expected"]


@pytest.mark.parametrize("arguments, cause", [
    (["nobody", "x"], 'no actor is named "nobody"'),
    (["url-extractor", "absent.jsonl"], "absent.jsonl"),
    (["url-extractor", "-"], "holds no document"),
    (["url-extractor", ""], "empty"),
    (["url-extractor", '{"content": "x"}'], "INPUT:1: .*dtype"),
    (["url-extractor", '{"dtype": '], "INPUT:1: "),
    (["url-extractor", "x", "--expect", "absent"], "absent"),
])
def test_usage_errors_name_their_cause(embedded, arguments, cause):
    assert re.search(cause, embedded.cli("test-actor", *arguments, expect=2).stderr)
