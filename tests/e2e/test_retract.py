"""Retracting values, and restoring them."""

import itertools
import random
import time

import pytest
from harness import Site, eventually, quote
from outsider import stored
from samples import (add_graph, add_walker, contents, links_of, node, node_id, node_names, nodes_of, note, release,
                     wait_for_calls, walked, with_lineage)
from services import DistributedSite
from stores import bookkeeping

PARKED = {"r": ["good", "bad"], "bad": ["junk", "shared", "loop"], "loop": ["back"], "back": ["loop", "r"],
          "good": ["shared"], "shared": ["leaf"]}


def retract(site, *names, flags=()):
    return site.json("retract", *map(node_id, names), *flags)


def test_what_rests_only_on_a_value_goes_and_comes_back(site):
    add_graph(site, PARKED, "r")
    before, calls = contents(site), len(site.calls("walker"))
    preview = retract(site, "bad", flags=["--dry-run"])
    assert contents(site) == before and site.json("retractions") == []

    done = retract(site, "bad", flags=["--reason", "a parked domain"])
    assert (done["removed"], done["stayed"]) == ({"node": 4, "relation": 7}, {"node": 2})
    assert (preview["removed"], preview["stayed"]) == (done["removed"], done["stayed"])
    assert sorted(done["stayed_ids"]) == [node_id("r"), node_id("shared")]
    assert nodes_of(site) == ["good", "leaf", "r", "shared"]
    assert links_of(site) == ["good>shared", "r>good", "shared>leaf"]
    assert site.json("search", "junk") == []
    assert site.json("retractions") == [done]
    for name in "bad", "junk":
        why = site.cli("why", node_id(name)).stdout
        assert "a parked domain" in why and f"starflow restore {done['id']}" in why
    assert "is retracted" in site.cli("show", node_id("bad"), expect=1).stderr
    assert retract(site, "bad") == {**done, "already": True}

    assert site.json("restore", done["id"])["restored"] == done["removed"]
    assert contents(site) == before
    assert len(site.calls("walker")) == calls
    assert site.json("retractions") == [] and not {"shelf", "operations"} & set(bookkeeping(site))
    assert "no retraction" in site.cli("restore", done["id"], expect=1).stderr


def test_what_a_user_supplied_goes_only_when_it_is_named(embedded):
    add_graph(embedded, {"r": ["bad"], "bad": ["mine", "junk"], "mine": ["below"]}, "r", "mine")
    embedded.run([note(f"to-{name}", "relation", source=node_id("r"), target=node_id(name), predicate="related-to")
                  for name in ("bad", "junk")])
    retract(embedded, "bad")
    assert nodes_of(embedded) == ["below", "mine", "r"]
    assert {"to-bad", "to-junk"} & set(embedded.export()) == {"to-junk"}
    retract(embedded, "mine")
    assert nodes_of(embedded) == ["r"]


def test_a_named_value_stays_out_and_others_come_back_by_a_new_chain(site):
    add_graph(site, {"r": ["bad"], "bad": ["junk"], "junk": ["deep"], "s": [{"name": "bad", "asn": 7}],
                     "t": ["junk"]}, "r")
    first_seen = site.json("show", node_id("deep"))["first_seen"]
    done = retract(site, "bad")
    summary = site.run([node("s")])
    assert (summary["retracted"], summary["derived"], summary["stops"]) == (1, 0, {"retracted": 1})
    assert (nodes_of(site), links_of(site)) == (["r", "s"], [])

    site.run([node("t")])
    assert links_of(site) == ["junk>deep", "t>junk"]
    assert site.json("show", node_id("deep"))["first_seen"] == first_seen

    server = site.serve()
    reply = server.request("POST", "/new/document/node", node("bad"))
    assert (reply.status, reply.headers["Starflow-Outcome"]) == (200, "retracted")
    assert reply.headers["Starflow-Retraction"] == done["id"]
    assert server.post("/documents/bulk", [node("bad")])["retracted"] == 1
    server.post(f"/retractions/{done['id']}/restore")
    assert server.ended(node_id("s"))["state"] == "complete"
    assert links_of(site) == ["bad>junk", "junk>deep", "r>bad", "s>bad", "t>junk"]
    assert server.document(node_id("bad"))["asn"] == 7
    assert walked(site) == ["bad", "deep", "junk", "r", "s", "t"]


def test_a_value_is_kept_out_of_its_own_dataset_however_it_comes(embedded):
    embedded.actor("copier", 'emit({"dtype": "domain", "record": "Evil.Example.org"})', on=["new.note"])
    embedded.cli("add", "evil.example.org")
    done = embedded.json("retract", "EVIL[.]example.org")
    added = embedded.cli("add", "evil.example.org")
    assert f"is retracted; `starflow restore {done['id']}`" in added.stderr and "Added" not in added.stdout
    imported = embedded.json("import", embedded.write("list.txt", "evil.example.org\nfine.example.org\n"))
    assert (imported["retracted"], imported["stored"]) == (1, 1)
    assert embedded.run([note("n")])["retracted"] == 1
    assert embedded.json("search", "evil.example.org") == []
    assert embedded.json("why", "evil.example.org")["retracted"]["named"]
    assert embedded.json("add", "evil.example.org", "--dataset", "other")["stored"] == 1
    embedded.cli("restore", done["id"])
    assert len(embedded.json("search", "dtype:domain evil.example.org", "--dataset", "default")) == 2


def test_retracting_a_source_undoes_its_import(site):
    site.cli("add", "192.0.2.1")
    before = set(site.export())
    report = site.json("import", site.write("list.txt", "192.0.2.1\nhttps://a.example.org/x\n"))["imports"][0]
    whole = contents(site)
    done = site.json("retract", report["source_id"])
    assert set(site.export()) == before
    assert f"restore {done['id']}" in site.cli("import", "list.txt", expect=1).stderr
    site.cli("restore", done["id"])
    assert contents(site) == whole


def test_what_an_actor_found_for_a_target_goes_with_the_document_that_it_names(embedded):
    embedded.actor("probe", 'emit({"dtype": "finding"}, key="f")')
    embedded.run([note("subject")])
    embedded.cli("run", "--actor", "probe", "subject")
    before = contents(embedded)
    done = embedded.json("retract", "subject")
    assert [document["dtype"] for document in embedded.export().values()] == ["target"]
    embedded.cli("restore", done["id"])
    assert contents(embedded) == before


def test_open_steps_are_cancelled_and_a_restore_opens_them(site):
    add_walker(site, {"r": ["bad"], "bad": ["a", "b"], "a": ["a1"], "b": ["b1"]}, concurrency=1)
    for name in "ab":
        site.write(f"hold-{name}", "")
    server = site.serve()
    server.post("/new/document/node", node("r"))
    wait_for_calls(site, "walker", 3)
    done = server.post("/retractions", {"values": [node_id("bad")]})
    assert done["cancelled_steps"] == 2
    assert server.ended(node_id("r"))["stops"] == {"retracted": 2}
    for name in "ab":
        release(site, name)
    assert nodes_of(site) == ["r"]
    server.post(f"/retractions/{done['id']}/restore")
    assert server.ended(node_id("r"))["stops"] == {}
    assert nodes_of(site) == ["a", "a1", "b", "b1", "bad", "r"]


def test_a_retracted_target_fires_no_more_until_it_is_restored(embedded):
    add_walker(embedded, {})
    server = embedded.serve()
    server.post("/new/target/walker", {"_id": "watch", "target": "r", "recurring": True, "delay": 1})
    done = server.post("/retractions", {"values": ["watch"]})
    time.sleep(1.2)
    calls = len(embedded.calls("walker"))
    time.sleep(1.2)
    assert len(embedded.calls("walker")) == calls
    server.post(f"/retractions/{done['id']}/restore")
    wait_for_calls(embedded, "walker", calls + 1)


def test_a_target_does_not_expand_a_retracted_value(embedded):
    embedded.actor("probe")
    embedded.cli("add", "evil.example.org")
    embedded.cli("retract", "evil.example.org")
    assert embedded.json("run", "--actor", "probe", "Evil.example.org")["stops"] == {"retracted": 1}
    embedded.cli("run", "--actor", "probe", "evil.example.org", "--dataset", "other")
    assert len(embedded.calls("probe")) == 1


def test_overlapping_retractions_are_restored_in_any_order(embedded):
    add_graph(embedded, {"r": ["a", "b"], "a": ["c"], "b": ["c"], "c": ["d"]}, "r")
    before = contents(embedded)
    for order in itertools.permutations("abc"):
        ids = {name: retract(embedded, name)["id"] for name in "cab"}
        for restored, name in enumerate(order, 1):
            embedded.cli("restore", ids[name])
            back = set(order[:restored])
            below = ["c", "d"] if "c" in back and len(back) > 1 else []
            assert nodes_of(embedded) == sorted([*(back - {"c"}), *below, "r"])
        assert contents(embedded) == before


@pytest.mark.parametrize("seed", range(3))
def test_a_retraction_leaves_what_a_fresh_run_without_the_value_would(site, seed, tmp_path):
    chance = random.Random(seed)
    names = [f"n{number}" for number in range(14)]
    graph = {name: chance.sample(names, chance.randint(1, 3)) for name in names}
    roots = names[:3]

    def walk(where, links):
        where.config["limits"] = {"max_depth": 30}
        add_walker(where, links)
        where.run([node(root) for root in roots])
        return set(where.export())

    before = walk(site, graph)
    server = site.serve()
    for value in chance.sample([name for name in names[3:] if node_id(name) in before], 3):
        (tmp_path / value).mkdir()
        fresh = walk(Site(tmp_path / value), {name: [to for to in graph[name] if to != value] for name in names})
        done = server.post("/retractions", {"values": [node_id(value)]})
        assert {document["_id"] for document in server.list("/documents")} == fresh
        server.post(f"/retractions/{done['id']}/restore")
        assert {document["_id"] for document in server.list("/documents")} == before


@pytest.mark.thorough
def test_a_retraction_and_a_restore_are_finished_after_a_kill(site):
    # Too many for one batch, or on SQLite for one transaction.
    count = 600 if isinstance(site, DistributedSite) else 15_500
    site.config["limits"] = {"max_fanout": count}
    add_walker(site, {"r": ["bad"], "bad": [f"n{number}" for number in range(count)]}, where={"name": ["r", "bad"]})
    site.run([node("r")])
    before = set(site.export())

    process = site.start("retract", node_id("bad"))
    eventually(lambda: bookkeeping(site)["shelf"] > 1, "it to be under way")
    process.kill()
    server = site.serve()
    (done,) = eventually(lambda: [each for each in server.list("/retractions") if each["state"] == "done"])
    assert done["removed"] == {"node": count + 1, "relation": count + 1} and nodes_of(site) == ["r"]
    server.kill()

    process = site.start("restore", done["id"])
    eventually(lambda: site.json("retractions") == [])
    process.kill()
    site.run([node("r")])
    assert set(site.export()) == before and not {"shelf", "operations"} & set(bookkeeping(site))


def test_a_late_answer_of_an_external_actor_rests_on_nothing(distributed, outsider):
    server = distributed.serve()
    server.post("/new/document/node", node("bad"))
    done = server.post("/retractions", {"values": [node_id("bad")]})
    lineage = {"trace_id": "t", "root_id": node_id("bad"), "parent_id": node_id("bad"), "depth": 1, "hop": 2,
               "actor_path": ["seed", "outside"]}
    outsider.publish("documents.ingest.node", with_lineage(node("late"), **lineage))
    eventually(lambda: "retracted" in (server.request("GET", f"/document/{quote(node_id('late'))}/why").json))
    server.post(f"/retractions/{done['id']}/restore")
    stored(server, node_id("late"))


def test_a_query_names_documents(embedded):
    add_graph(embedded, {"r": [{"name": "a", "parked": True}, {"name": "b", "parked": True}, "c"], "a": ["d"]}, "r")
    text = embedded.cli("retract", "--query", "parked:true").stdout
    assert "Removed  3 node, 3 relation" in text and "To undo it: starflow restore" in text
    assert node_names(embedded.export().values()) == ["c", "r"]
    assert "query parked:true" in embedded.cli("retractions").stdout


@pytest.mark.parametrize("arguments, code, message", [
    ([], 2, "exactly one of"), (["x", "--query", "y"], 2, "exactly one of"), (["--query", " "], 2, "missing"),
    (["--query", "nothing-has-this"], 1, "no document matches"), (["n", "missing"], 1, "no document has the id"),
    (["--actor", "nobody"], 1, "no actor named"), (["--trace", "none"], 1, "trace"),
    (["n", "--reason", "x" * 10001], 2, "at most"), (["--actor", "a", "--dataset", "d"], 2, "all datasets")])
def test_a_wrong_request_retracts_nothing(embedded, arguments, code, message):
    embedded.run([note("n")])
    assert message in embedded.cli("retract", *arguments, expect=code).stderr
    assert list(embedded.export()) == ["n"] and embedded.json("retractions") == []


def test_a_wrong_body_is_refused(embedded):
    server = embedded.serve()
    for body, message in [({"value": ["x"]}, "is unknown"), ({"values": [1]}, "text"), ({"values": []}, "empty"),
                          ({"query": "x", "dry_run": "yes"}, "true or false")]:
        reply = server.request("POST", "/retractions", body)
        assert reply.status == 422 and message in reply.json["msg"]
