"""Running an actor on what is stored, and answers that expire."""

import json
import time

from harness import eventually
from samples import add_graph, add_walker, contents, inputs_of, links_of, node, node_id, nodes_of, note, of_type, walked


def test_an_actor_that_is_added_later_covers_what_is_stored(site):
    add_graph(site, {"r": ["a", "b"]}, "r")
    site.actor("late", 'emit({"dtype": "finding", "of": input["name"]})', on=["new.node"])
    preview = site.json("rerun", "--actor", "late", "--dry-run")
    assert preview["inputs"] == 3 and site.calls("late") == []
    assert site.json("rerun", "--actor", "late", "--query", "name:a")["derived"] == 1
    summary = site.json("rerun", "--actor", "late")
    assert (summary["inputs"], summary["derived"], summary["traces"]) == (2, 2, {"complete": 1})
    assert site.json("traces", "show", summary["trace_id"])["origin"] == "rerun"
    assert site.json("rerun", "--actor", "late")["inputs"] == 0

    findings = set(of_type(site.export(), "finding"))
    server = site.serve()
    trace = server.post("/reruns", {"actor": "late", "all": True})["trace_id"]
    assert site.json("traces", "wait", trace)["counts"]["done"] == 3
    assert inputs_of(site, "late") == sorted(map(node_id, "aabbrr"))
    assert set(of_type(site.export(), "finding")) == findings and walked(site) == ["a", "b", "r"]


def test_each_input_has_the_budgets_to_itself_and_keeps_its_scope(embedded):
    embedded.run([note(name, "seed") for name in "abc"])
    embedded.actor("maker", 'emit({"dtype": "made", "n": 1}); emit({"dtype": "made", "n": 2})', on=["new.seed"],
                   concurrency=1)
    assert embedded.json("rerun", "--actor", "maker", "--max-documents", 2)["derived"] == 6

    embedded.cli("add", "https://a.example.org/", "--passive")
    embedded.actor("toucher", on=["new.domain"], contacts="subject")
    assert embedded.json("rerun", "--actor", "toucher", "--query", "a.example.org")["stops"] == {"passive": 1}
    embedded.cli("add", "b.example.org", "--passive")
    assert embedded.json("rerun", "--actor", "toucher", "--query", "b.example.org")["stops"] == {"passive": 1}


def test_an_actor_does_not_take_its_own_outputs_for_unseen(embedded):
    embedded.actor("doubler", 'emit({"dtype": "note", "of": input["_id"]})', on=["new.note"])
    embedded.run([note("n")])
    assert embedded.json("rerun", "--actor", "doubler")["inputs"] == 0


def test_replace_takes_back_what_is_no_longer_derived_but_not_for_a_failed_step(site):
    add_graph(site, {"r": ["a", "b"], "a": ["wrong", "right"], "wrong": ["junk"], "b": ["kept"]}, "r")
    before = set(site.export())
    site.write("graph.json", json.dumps({"r": ["a", "b"], "a": ["right", "new"], "wrong": ["junk"]}))
    site.write("fail-b", "")
    summary = site.json("rerun", "--actor", "walker", "--replace", expect=1)
    assert summary["retraction"]["removed"] == {"node": 2, "relation": 2}
    assert links_of(site) == ["a>new", "a>right", "b>kept", "r>a", "r>b"]
    site.cli("restore", summary["retraction"]["id"])
    assert set(site.export()) > before


def test_replace_takes_back_the_fields_that_are_no_longer_written(embedded):
    def judge(**fields):
        embedded.actor("judge", f'say(update={fields}); emit(dict({fields}, dtype="thing"), key="k")', on=["new.note"])

    judge(same=1, wrong=2, moved=3)
    embedded.run([note("n")])
    judge(same=1, moved=4)
    embedded.cli("rerun", "--actor", "judge", "--replace")
    before = contents(embedded)
    for document in before["n"], before["thing:default:k"]:
        assert [document.get(key) for key in ("same", "wrong", "moved")] == [1, None, 4]
    assert "retraction" not in embedded.json("rerun", "--actor", "judge", "--replace")
    assert contents(embedded) == before


def test_a_replacement_is_finished_after_a_kill(site):
    add_graph(site, {"r": ["wrong"]}, "r")
    site.write("graph.json", json.dumps({"r": ["right"]}))
    site.write("hold-r", "")
    process = site.start("rerun", "--actor", "walker", "--replace")
    eventually(lambda: walked(site).count("r") == 2)
    process.kill()
    (site.folder / "hold-r").unlink()
    site.serve()
    eventually(lambda: nodes_of(site) == ["r", "right"])


def test_a_rerun_names_what_is_wrong(embedded):
    embedded.actor("deaf")
    embedded.run([note("n")])
    assert "subscribes to nothing" in embedded.cli("rerun", "--actor", "deaf", expect=2).stderr
    assert "nobody" in embedded.cli("rerun", "--actor", "nobody", expect=2).stderr


def test_an_answer_stands_until_its_actors_refresh_has_passed(site):
    add_walker(site, {"r": ["x"], "s": ["x"], "t": ["x"], "x": ["y"]})
    site.actor("looker", on=["new.node"], where={"name": "y"}, refresh="1h")
    site.run([node("r")])
    site.run([node("s")])
    assert len(site.calls("looker")) == 1
    site.config["actors"]["looker"]["refresh"] = 0.2
    time.sleep(0.2)
    site.run([node("t")])
    assert len(site.calls("looker")) == 2 and walked(site) == ["r", "s", "t", "x", "y"]


def test_adding_a_value_again_refreshes_what_has_expired_below_it(site):
    site.actor("first", 'emit({"dtype": "middle"}, key="m")', on=["new.domain"])
    site.actor("second", 'emit({"dtype": "end", "at": time.time()}, key="e")', on=["new.middle"], refresh=0.2)
    site.cli("add", "example.org")
    for calls, refresh in (2, 0.2), (2, "1h"):
        site.config["actors"]["second"]["refresh"] = refresh
        time.sleep(0.2)
        site.cli("add", "example.org")
        assert (len(site.calls("first")), len(site.calls("second"))) == (1, calls)
