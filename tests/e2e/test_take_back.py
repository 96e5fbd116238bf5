"""Retracting what a trace or an actor derived, and the fields that its steps wrote."""

import itertools

from harness import eventually
from samples import add_graph, add_walker, contents, links_of, node, node_id, nodes_of, note, release, wait_for_calls


def test_a_trace_is_taken_back_but_for_what_another_reached(site):
    add_graph(site, {"r": ["own", "both"], "both": ["below"], "below": ["deep"], "s": ["both"], "t": ["own"],
                     "own": ["under"]}, "r", "s")
    before = contents(site)
    assert site.json("retract", "--trace", node_id("r"), "--dry-run")["removed"] == {"node": 2, "relation": 3}
    first = site.json("retract", "--trace", node_id("r"))
    assert first["removed"] == {"node": 2, "relation": 3}
    assert links_of(site) == ["below>deep", "both>below", "s>both"]
    assert [chain["root_id"] for chain in site.json("why", node_id("both"))["chains"]] == [node_id("s")]

    second = site.json("retract", "--trace", node_id("s"))
    assert nodes_of(site) == ["r", "s"]
    site.cli("restore", first["id"])
    assert "s>both" not in links_of(site) and "deep" in nodes_of(site)
    first = site.json("retract", "--trace", node_id("r"))
    assert nodes_of(site) == ["r", "s"]
    site.cli("restore", second["id"])
    assert links_of(site) == ["below>deep", "both>below", "s>both"]

    site.run([node("t")])
    assert {"t>own", "own>under"} <= set(links_of(site))
    site.cli("restore", first["id"])
    assert set(contents(site)) > set(before)


def test_a_running_trace_is_stopped_and_a_restore_continues_it(site):
    add_walker(site, {"r": ["a"], "a": ["b"]})
    site.write("hold-a", "")
    server = site.serve()
    server.post("/new/document/node", node("r"))
    wait_for_calls(site, "walker", 2)
    done = server.post("/retractions", {"trace": node_id("r")})
    release(site, "a")
    assert server.ended(node_id("r"))["state"] == "cancelled" and nodes_of(site) == ["r"]
    server.post(f"/retractions/{done['id']}/restore")
    assert server.ended(node_id("r"))["state"] == "complete" and nodes_of(site) == ["a", "b", "r"]


def test_an_actor_is_taken_back_and_adding_the_root_again_runs_it_anew(site):
    site.actor("first", 'emit({"dtype": "middle"}, key="m"); emit({"dtype": "end"}, key="both")', on=["new.domain"])
    site.actor("buggy", """
        say(update={"verdict": "bad"})
        for key in "both", "wrong":
            emit({"dtype": "end"}, key=key)
        """, on=["new.middle"])
    site.cli("add", "example.org")
    before = set(site.export())
    done = site.json("retract", "--actor", "buggy")
    assert (done["removed"], done["stayed_ids"]) == ({"end": 1, "relation": 2}, ["end:default:both"])
    assert "verdict" not in site.export()["middle:default:m"]

    site.cli("add", "example.org")
    assert set(site.export()) == before and site.export()["middle:default:m"]["verdict"] == "bad"
    assert (len(site.calls("first")), len(site.calls("buggy"))) == (1, 2)


def add_writer(site):
    site.actor("writer", 'say(update={"_id": "kept", **input["writes"]})', on=["new.order"])
    site.run([note("kept", owner="first", whois={"country": "NL"})])


def test_a_field_gets_its_earlier_value_back_unless_it_has_changed_since(site):
    add_writer(site)
    site.run([note("o", "order", writes={"owner": "wrong", "whois": {"city": "X"}, "score": 1, "more": {"a": 1}})])
    server = site.serve()
    server.call("PATCH", "/document/kept", {"score": 2})
    done = server.post("/retractions", {"values": ["o"]})
    kept = server.document("kept")
    assert (kept["owner"], kept["whois"], kept["score"], "more" in kept) == ("first", {"country": "NL"}, 2, False)
    latest = server.list("/document/kept/history")[0]
    assert (latest["change"], latest["retraction"]) == ("reverted", done["id"])
    assert {"field": "owner", "old": "wrong", "new": "first"} in latest["fields"]

    server.call("PATCH", "/document/kept", {"owner": "mended"})
    server.post(f"/retractions/{done['id']}/restore")
    kept = server.document("kept")
    assert (kept["owner"], kept["whois"]["city"], kept["score"], kept["more"]) == ("mended", "X", 2, {"a": 1})


def test_fields_follow_retractions_in_any_order(embedded):
    add_writer(embedded)
    for name in "ab":
        embedded.run([note(name, "order", writes={"owner": name})])
    for order, back in itertools.product(["ab", "ba"], repeat=2):
        ids = {name: embedded.json("retract", name)["id"] for name in order}
        assert embedded.export()["kept"]["owner"] == "first"
        embedded.cli("restore", ids[back[0]])
        assert embedded.export()["kept"]["owner"] == back[0]
        embedded.cli("restore", ids[back[1]])
        assert embedded.export()["kept"]["owner"] == "b"


def test_a_field_that_only_a_retracted_step_stored_a_document_with_goes(site):
    site.actor("buggy", 'emit({"dtype": "thing", "name": "k", "verdict": "bad"}, key="k")', on=["new.first"])
    site.actor("good", 'emit({"dtype": "thing", "name": "k", "size": 1}, key="k")', on=["new.second"])
    for name in "first", "second":
        site.run([note(name, name)])
    before = contents(site)
    for what in ["--actor", "buggy"], ["first"], ["--trace", "first"]:
        done = site.json("retract", *what)
        assert {"name", "size", "verdict"} & set(site.export()["thing:default:k"]) == {"name", "size"}
        site.cli("restore", done["id"])
        assert contents(site) == before


def test_what_came_of_an_actors_transients_goes_too(embedded):
    embedded.actor("guesser", 'emit({"dtype": "guess"})', on=["new.note"], transient=True)
    embedded.actor("checker", 'emit({"dtype": "account"})', on=["new.guess"])
    embedded.run([note("n")])
    assert embedded.json("retract", "--actor", "guesser")["removed"] == {"account": 1, "relation": 1}


def test_history_that_a_restore_needs_outlasts_its_keep(embedded):
    add_writer(embedded)
    embedded.run([note("o", "order", writes={"owner": "wrong"}), note("other")])
    done = embedded.json("retract", "o")
    embedded.cli("tag", "other", "--add", "t")
    embedded.config["keep"] = {"history": 0.2}
    server = embedded.serve()
    eventually(lambda: len(server.list("/document/other/history")) == 1)
    server.post(f"/retractions/{done['id']}/restore")
    assert server.document("kept")["owner"] == "wrong"
