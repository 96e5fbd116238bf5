"""A document's past, and what analysts say of it."""

import csv
import io
import json

import pytest
from harness import eventually
from samples import add_walker, node, node_id, note
from stores import bookkeeping


def test_history_tells_who_changed_what(site):
    site.actor("judge", 'say(update={"whois": {"owner": "x"}, "score": 1})', on=["new.note"])
    site.run([note("n", score=0)])
    server = site.serve()
    server.call("PATCH", "/document/n", {"score": None, "sources": ["feed"]})
    server.call("PATCH", "/document/n", {"score": None})
    history = site.json("history", "n")
    assert [(entry["change"], entry["by"], entry["fields"]) for entry in history] == [
        ("updated", "feed", [{"field": "score", "old": 1, "new": None}]),
        ("updated", "judge", [{"field": "score", "old": 0, "new": 1}, {"field": "whois.owner", "new": "x"}]),
        ("stored", "a user", [])]
    assert all(entry["time"] for entry in history) and history[1]["trace_id"]
    assert server.list("/document/n/history", limit=1) == history
    assert 'score: 0 → 1; whois.owner: (none) → "x"' in site.cli("history", "n").stdout

    done = site.json("retract", "n", "--reason", "noise")
    site.cli("restore", done["id"])
    assert [entry["change"] for entry in site.json("history", "n")][:2] == ["restored", "retracted"]
    server.call("DELETE", "/document/n")
    assert "history" not in bookkeeping(site)


def test_history_expires(embedded):
    embedded.config["keep"] = {"history": 1}
    server = embedded.serve()
    server.post("/new/document/note", note("n"))
    server.call("PATCH", "/document/n", {"a": 1})
    assert len(server.list("/document/n/history")) == 2
    eventually(lambda: len(server.list("/document/n/history")) == 1)


def test_tags_are_searched_and_run_no_actor(site):
    add_walker(site, {"r": ["a"], "s": ["a"]})
    site.actor("watcher", on=["new.node", "updated.node"], where={"name": "a"})
    site.run([node("r")])
    tagged = site.json("tag", node_id("a"), node_id("r"), "--add", "case 7", "--add", "bad", "--note", "In a mail")
    assert tagged == {"matched": 2, "changed": 2, "failed": 0, "errors": []}
    server = site.serve()
    assert server.post("/tags", {"query": "name:r", "remove": ["bad"], "note": ""})["changed"] == 1

    def found(query):
        return sorted(document["name"] for document in server.list("/documents", q=query))
    assert (found("tag:bad"), found('tag:"case 7"'), found("tag:case"), found("mail")) == (["a"], ["a", "r"], [], ["a"])
    assert "Tags: bad, case 7" in site.cli("show", node_id("a")).stdout
    assert site.json("history", node_id("r"))[0]["fields"][0] == {
        "field": "tags", "old": ["bad", "case 7"], "new": ["case 7"]}

    server.post("/new/document/node", node("s"))
    server.ended(node_id("s"))
    assert len(site.calls("watcher")) == 1 and found("tag:bad") == ["a"]
    assert server.request("POST", "/new/document/node", node("r")).headers["Starflow-Outcome"] == "duplicate"


def test_tags_go_into_the_exports(embedded):
    embedded.cli("add", "192.0.2.7", "CVE-2021-0001")
    embedded.cli("tag", "192.0.2.7", "CVE-2021-0001", "--add", "=bad", "--note", "=1+1")

    def export(name):
        return embedded.cli("export", "--format", name).stdout
    assert {(row["tags"], row["note"]) for row in csv.DictReader(io.StringIO(export("csv").lstrip("\ufeff")))} == {
        ('["=bad"]', "'=1+1")}
    assert 'attr.name="tags"' in export("graphml")
    assert [(each["Tag"], each["comment"]) for each in json.loads(export("misp"))["Event"]["Attribute"]] == [
        ([{"name": "=bad"}], "=1+1")] * 2
    host, cve = sorted(json.loads(export("stix"))["objects"], key=lambda each: each["type"])
    assert host["x_starflow_labels"] == cve["labels"] == ["=bad"]
    embedded.write("all.jsonl", export("jsonl"))
    embedded.cli("run", "all.jsonl", "--data", "copy")
    assert len(embedded.json("search", 'tag:"=bad"', "--data", "copy")) == 2


@pytest.mark.parametrize("arguments, code, message", [
    (["n"], 2, "one or more of"), (["n", "--add", " "], 2, "a tag is one line"), (["--add", "t"], 2, "exactly one"),
    (["n", *(f"--add={number}" for number in range(101))], 1, "more than 100 tags"),
    (["none", "--add", "t"], 1, "no document")])
def test_a_wrong_tagging_names_its_cause(embedded, arguments, code, message):
    embedded.run([note("n")])
    assert message in embedded.cli("tag", *arguments, expect=code).stderr
