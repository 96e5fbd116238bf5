"""Each rule that ends a recursion."""

import pytest
from samples import add_endless_actor, inputs_of, note, of_type, stops, with_lineage

ROOT = note("x", "name")


def test_an_endless_actor_makes_8_documents_and_is_truncated(site):
    add_endless_actor(site)
    summary = site.run([ROOT], expect=3)
    assert (summary["state"], summary["derived"], summary["stops"]) == ("truncated", 8, {"depth": 1})
    assert len(site.export("--dtype", "name")) == 1 + 8
    assert stops(site) == [("prefixer", "a." * 8 + "x", "depth")]


@pytest.mark.parametrize("reason, derived", [("depth", 3), ("hops", 2), ("documents", 3)])
@pytest.mark.parametrize("set_by", ["flag", "config", "message"])
def test_a_budget_stops_the_actor(embedded, reason, derived, set_by):
    add_endless_actor(embedded)
    budget = {f"max_{reason}": 3}
    embedded.config["limits"] = {"flag": {f"max_{reason}": 5}, "config": budget, "message": {}}[set_by]
    summary = embedded.run([with_lineage(ROOT, **budget) if set_by == "message" else ROOT],
                           *([f"--max-{reason}", 3] if set_by == "flag" else []), expect=3)
    assert (summary["derived"], len(embedded.calls("prefixer"))) == (derived, derived)
    assert stops(embedded) == [("prefixer", "a." * derived + "x", reason)]


def test_a_message_cannot_raise_a_budget(embedded):
    add_endless_actor(embedded)
    assert embedded.run([with_lineage(ROOT, max_depth=50)], "--max-depth", 2, expect=3)["derived"] == 2


def test_transients_count_toward_max_documents_and_relations_and_events_do_not(embedded):
    embedded.actor("counter", """
        emit({"dtype": "tick", "count": input["count"] + 1, "transient": True})
        say(relate={"source": "x", "target": str(input["count"]), "predicate": "links-to"})
        say(event={"eventType": "ticked"})
    """, on=["new.tick"], repeatable=True)
    assert embedded.run([note("x", "tick", count=0)], "--max-documents", 4, expect=3)["stops"] == {"documents": 1}
    assert len(embedded.calls("counter")) == 4


def test_outputs_past_max_fanout_are_left_out(site):
    site.actor("spray", 'for i in range(input["count"]): emit({"dtype": "drop", "i": i})', on=["new.note"])
    summary = site.run([note("over", count=6), note("exact", count=5)], "--max-fanout", 5, expect=3)
    assert (summary["derived"], summary["traces"]) == (10, {"complete": 1, "truncated": 1})
    assert stops(site) == [("spray", "over", "fanout")]


def test_an_actor_that_is_not_repeatable_runs_once_on_a_path(site):
    site.actor("ping", 'emit({"_id": "pong", "dtype": "pong"})', on=["new.ping"])
    site.actor("pong", 'emit({"_id": "ping-2", "dtype": "ping"})', on=["new.pong"])
    assert site.run([note("ping-1", "ping")])["state"] == "complete"
    assert inputs_of(site, "ping") == ["ping-1"]
    assert stops(site) == [("ping", "ping-2", "cycle")]


def test_two_actors_that_update_each_other_come_to_rest(site):
    site.actor("raise", 'say(update={"flag": "up"})', on=["*.note"], where={"flag": "down"}, repeatable=True)
    site.actor("lower", 'say(update={"flag": "down"})', on=["*.note"], where={"flag": "up"}, repeatable=True)
    assert site.run([note("n", flag="down")])["state"] == "complete"
    assert site.export()["n"]["_rev"].startswith("3-")
    assert stops(site) == [("raise", "n", "fixed-point")]


def test_updates_that_never_settle_end_by_hops(site):
    site.actor("counter", 'say(update={"count": input["count"] + 1})', on=["*.note"], repeatable=True)
    assert site.run([note("n", count=0)], "--max-hops", 6, expect=3)["stops"] == {"hops": 1}
    assert site.export()["n"]["count"] == 5


def test_targets_that_beget_targets_end_by_depth(embedded):
    embedded.actor("again", 'say(target={"actor": "again", "target": input["target"]})', repeatable=True)
    assert embedded.json("run", "--actor", "again", "x", "--max-depth", 3, expect=3)["stops"] == {"depth": 1}
    assert len(embedded.calls("again")) == 3


def test_an_actor_that_follows_everything_ends(embedded):
    embedded.actor("all", 'emit({"dtype": "memo"})', on=["#"], repeatable=True)
    embedded.run([note("n")], "--max-depth", 3, expect=3)
    # Each step makes a document and a relation, and both are inputs.
    assert len(of_type(embedded.export(), "memo")) == 1 + 2 + 4
