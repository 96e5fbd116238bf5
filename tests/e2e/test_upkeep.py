"""Lists that have an index, and space that comes back."""

import pytest
from harness import eventually
from outsider import child_of
from samples import MIB, note, wait_for_calls, with_lineage
from services import couch
from stores import bookkeeping, database_of

NOON = 1767268800


def roots(traces):
    return [trace["root_id"] for trace in traces]


def test_traces_by_state_follow_every_change_of_state(site):
    site.actor("judge", """
        if input["_id"].startswith("held"):
            wait_for_file("go")
        if input["_id"] == "bad" and not os.path.exists("mended"):
            return {"error": "no"}
        if input["_id"] == "bad":
            wait_for_file("go")""", on=["new.note"], concurrency=8, timeout=600)
    server = site.serve()
    for name in "good", "bad":
        server.post("/new/document/note", note(name))
        server.ended(name)
    held = [f"held{i}" for i in range(4)]
    for count, name in enumerate(held, 3):
        server.post("/new/document/note", note(name))
        wait_for_calls(site, "judge", count)
    server.post(f"/traces/{server.trace_of('held1')['id']}/continue")

    def states():
        return {state: found for state in ("running", "complete", "failed", "cancelled", "truncated")
                if (found := roots(site.json("traces", "--state", state)))}
    assert states() == {"running": held[::-1], "complete": ["good"], "failed": ["bad"]}
    for limit in 1, 3:
        assert roots(server.list("/traces", state="running", limit=limit)) == held[::-1]

    site.write("mended", "")
    server.post(f"/dead-letters/{server.list('/dead-letters')[0]['id']}/replay")
    good = with_lineage(note("good"), trace_id=server.trace_of("good")["id"], root_id="good", depth=0, hop=0,
                        actor_path=[])
    server.post("/new/document/note", child_of(good, "outside", **note("held-child")))
    assert states() == {"running": [*held[::-1], "bad", "good"]}
    site.write("go", "")
    eventually(lambda: not server.list("/traces", state="running"))
    assert states() == {"complete": [*held[::-1], "bad", "good"]}
    assert server.request("GET", "/traces?state=done").status == 422


def test_since_finds_every_spelling_of_a_date(site):
    dates = {"number": {"dateUpdated": NOON}, "fraction": {"dateAdded": NOON + 0.5},
             "zulu": {"date_updated": "2026-01-01T12:00:00.25Z"}, "east": {"date_added": "2026-01-01 14:30:00+02:30"},
             "west": {"date_updated": "2026-01-01t07:00:00-0500"}, "day": {"date_updated": "2026-01-02"}}
    old = {"before": {"date_updated": "2026-01-01T12:59:59+01:00"}, "undated": {},
           "no day": {"dateUpdated": "2026-02-30"}, "updated long ago": {"dateUpdated": 5, "dateAdded": NOON}}
    site.run([note(name, **fields) for name, fields in (dates | old).items()] + [note("page", "page", dateAdded=NOON)])
    assert set(site.export("--since", NOON)) == {*dates, "page"}
    assert set(site.export("--since", NOON, "--dtype", "note", "--dataset", "default")) == set(dates)
    assert set(site.export("--since", 0)) == {*dates, *old, "page"}
    assert sorted(d["_id"] for d in site.serve().list("/documents", since=NOON, limit=2)) == sorted([*dates, "page"])


def test_lists_by_state_and_date_read_only_what_they_return(embedded):
    embedded.actor("judge", 'return {"error": "no"} if input["_id"] == "new" else None', on=["new.note"])
    embedded.run([note("old", dateUpdated=5), note("new", dateUpdated=NOON)], expect=1)
    with database_of(embedded) as database:
        database.execute("UPDATE documents SET body = 'unreadable' WHERE id = 'old'")
        database.execute("UPDATE traces SET body = 'unreadable' WHERE link = 'old'")
    assert list(embedded.export("--since", NOON)) == ["new"]
    assert roots(embedded.json("traces", "--state", "failed")) == ["new"]
    assert "is damaged: not JSON" in embedded.cli("traces", expect=1).stderr


def fill_and_expire(site, count):
    site.actor("wordy", 'for _ in range(5): say(event={"eventType": "said", "details": os.urandom(2000).hex()})',
               on=["new.note"])
    site.run([note(f"n{i}") for i in range(count)])
    site.config["keep"] = {"traces": 0.5, "events": 0.5}
    server = site.serve()
    eventually(lambda: not bookkeeping(site) and not server.list("/events", limit=1), "expiry")
    return server


@pytest.mark.parametrize("by", ["command", "HTTP"])
def test_compact_shrinks_the_data_folder_beside_a_server(embedded, by):
    server = fill_and_expire(embedded, 1000)

    def size():
        return sum(path.stat().st_size for path in (embedded.folder / "starflow-data").glob("starflow.db*"))
    assert size() > 20 * MIB
    sizes = embedded.json("compact") if by == "command" else server.post("/compact")
    assert sizes["bytes_before"] > 20 * MIB and sizes["bytes_after"] <= size() < 2 * MIB
    server.post("/new/document/note", note("after"))
    wait_for_calls(embedded, "wordy", 1001)
    assert len(embedded.export()) == 1001
    with database_of(embedded) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_compact_purges_the_tombstones_of_bookkeeping_alone(distributed):
    server = fill_and_expire(distributed, 60)
    server.call("DELETE", "/document/n0")
    server.stop()

    def tombstones():
        return [couch("GET", f"/{distributed.database}{suffix}")["doc_del_count"]
                for suffix in ("-starflow", "-event-source", "")]
    assert min(tombstones()[:2]) > 100
    sizes = distributed.json("compact")
    assert tombstones() == [0, 0, 1] and sizes["bytes_after"] < sizes["bytes_before"]
    distributed.run([note("n0")])
    wait_for_calls(distributed, "wordy", 61)
