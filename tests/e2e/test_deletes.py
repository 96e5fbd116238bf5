"""A deleted document stays deleted, keeps its place in history, and is new when it is posted again."""

import pytest
from harness import eventually, quote
from outsider import dead_letters, stored
from samples import add_walker, node, node_id, note, release, wait_for_calls, walked
from stores import bookkeeping, sighting_records


def delete(server, identifier):
    server.call("DELETE", f"/document/{quote(identifier)}")


@pytest.mark.parametrize("root", ["x", "parent"])
@pytest.mark.parametrize("state", ["queued", "failed", "cancelled", "done"])
def test_a_document_that_is_posted_again_is_enriched_like_a_new_one(site, state, root):
    add_walker(site, {"parent": ["x"], "x": ["child"]}, concurrency=1)
    site.actor("maker", 'emit({"dtype": "node", "name": "x"}, key="x")', on=["new.maker"])
    server = site.serve()
    if state in ("queued", "cancelled"):
        site.write("hold-busy", "")
        for name in "busy", "next", "after-next":
            server.post("/new/document/node", node(name))
        wait_for_calls(site, "walker")
    elif state == "failed":
        site.write("fail-x", "")
    first = node("x") if root == "x" else note(node_id("parent"), "maker")
    server.post(f"/new/document/{first['dtype']}", first)
    stored(server, node_id("x"))
    if state == "cancelled":
        server.post(f"/traces/{server.trace_of(node_id(root))['id']}/cancel")
    if state != "queued":
        ended = server.ended(node_id(root))
    earlier = walked(site).count("x")

    delete(server, node_id("x"))
    (site.folder / "fail-x").unlink(missing_ok=True)
    anew = server.request("POST", "/new/document/node", node("x")).headers["Starflow-Trace"]
    (site.folder / "hold-busy").unlink(missing_ok=True)
    assert site.json("traces", "wait", anew)["state"] == "complete"
    assert walked(site).count("x") == earlier + 1
    assert server.document(node_id("child"))
    if state != "queued":
        assert server.get(f"/traces/{ended['id']}") == ended


@pytest.mark.parametrize("output", ['say(update={"seen": True})', 'emit({"dtype": "note", "seen": True}, key="x")'])
def test_an_actor_at_work_does_not_bring_its_input_back(site, output):
    site.actor("slow", f'wait_for_file("go"); {output}', on=["new.note"])
    server = site.serve()
    server.post("/new/document/note", note("note:default:x"))
    wait_for_calls(site, "slow")
    delete(server, "note:default:x")
    site.write("go", "")
    assert server.ended("note:default:x")["state"] == "complete"
    assert (server.list("/documents"), server.list("/dead-letters")) == ([], [])


def test_a_redelivered_insert_is_a_dead_letter_and_any_other_a_new_post(distributed, outsider):
    server = distributed.serve()
    server.post("/new/document/note", note("x"))
    delete(server, "x")
    assert server.stop() == 0
    outsider.ingest(note("x"))
    eventually(lambda: outsider.channel.basic_get("documents.ingest")[0], "the message")
    outsider.disconnect()

    server = distributed.serve()
    assert [letter["reason"] for letter in dead_letters(server, 1)] == ["deleted"]
    assert server.document("x") is None
    outsider.ingest(note("x"))
    stored(server, "x")


def test_a_worker_enriches_a_document_that_is_posted_again(distributed, outsider):
    distributed.actor("remote", on=["new.note"], enabled=False)
    server = distributed.serve()
    outsider.worker("remote")
    for posts in 1, 2:
        server.post("/new/document/note", note("x"))
        wait_for_calls(distributed, "remote", posts)
        delete(server, "x")


def test_a_trace_keeps_the_steps_on_a_deleted_document(site):
    add_walker(site, {"r": ["a"], "a": ["b"]})
    site.run([node("r")])
    server = site.serve()
    before = server.trace_of(node_id("r"))
    steps, tree = server.list(f"/traces/{before['id']}/steps"), site.cli("traces", "show", before["id"]).stdout
    for name in "ar":
        delete(server, node_id(name))
    assert server.get(f"/traces/{before['id']}") == before
    assert server.list(f"/traces/{before['id']}/steps") == steps
    assert site.cli("traces", "show", before["id"]).stdout == tree


def test_a_step_whose_input_is_deleted_before_it_runs_says_so(site):
    site.actor("later")
    server = site.serve()
    server.post("/new/document/target", {"_id": "t", "actor": "later", "target": "x", "delay": 2})
    delete(server, "t")
    ended = server.ended("t")
    assert (ended["state"], ended["stops"], site.calls("later")) == ("complete", {"deleted": 1}, [])


def test_no_bookkeeping_outlasts_the_documents(site):
    add_walker(site, {"one": ["a"], "two": ["a"], "a": [{"name": "b"}, {"name": "one", "seen": True}]})
    site.run([node("one"), node("two")])
    site.run([node("a")])
    site.cli("run", "--actor", "walker", "a")
    assert {"marks", "claims", "origins", "visits", "steps", "traces"} <= set(bookkeeping(site))
    site.config["keep"] = {"traces": 1}
    server = site.serve()
    for document in server.list("/documents"):
        delete(server, document["_id"])
    eventually(lambda: not bookkeeping(site) and not sighting_records(site), "the records to expire")
    site.write("hold-one", "")
    server.post("/new/document/node", node("one"))
    eventually(lambda: walked(site).count("one") == 3, "the new post to be enriched")
    release(site, "one")
