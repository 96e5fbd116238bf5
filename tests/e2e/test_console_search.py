"""The console's search, and a document's page."""

import re

import pytest
from harness import eventually
from samples import add_walker, node, node_id, note, relation
from selenium.webdriver.common.keys import Keys

pytestmark = pytest.mark.large


def test_the_box_takes_a_value_an_id_or_a_query_and_counts_what_it_finds(site, page):
    server = site.serve()
    for dataset in ("one", "two"):
        server.post(f"/import?format=list&no_actors=true&dataset={dataset}", b"example.org\nhttps://example.org/a\n")
    server.post("/documents/bulk", [note('odd*id(" OR', name="The odd one")])
    page.open(server, "schedules")
    page.search("EXAMPLE[.]org")
    page.sees("4 documents found", "domain:one:example.org", "domain:two:example.org")
    assert page.text(".facet").split() == ["domain", "2", "url", "2", "one", "2", "two", "2"]
    page.click("two2")
    page.click("url1")
    page.has("tbody tr", 1)
    page.sees("https://example.org/a", "two", within="tbody")

    page.search('odd*id(" OR')
    page.sees("The odd one", within="tbody")
    page.search("dtype:url AND (")
    page.sees("the query is wrong at its end", within=".banner")
    page.lacks("tbody tr")
    page.back()
    page.sees("The odd one", within="tbody")
    page.open(server, "documents", id="domain:one:example.org")
    page.sees("1 document found")


def test_a_page_has_all_relations_in_both_directions(site, page):
    server = site.serve()
    others = [note(f"n{n}", name=f"name {n}") for n in range(155)]
    filler = [relation("n0", "related-to", f"far{n}") for n in range(200 if site.flags else 4700)]
    server.post("/documents/bulk", [
        note("hub"), *others, *filler, *(relation(f"n{n}", "mentions", "hub") for n in range(150)),
        *(relation("hub", "owns", f"n{n}", dataset="elsewhere") for n in range(150, 155)),
        relation("hub", "uses, or so", "nowhere"), relation("hub", "same-as", "hub")])
    page.open(server, "document", id="hub")
    page.sees("→ owns 5", "← mentions 150", "→ uses, or so 1", "not stored", "name 154", within=".relations")
    page.sees("hub", within="[data-key='out same-as'] .neighbours")
    seen = set()
    for wanted in (50, 100, 150):
        eventually(lambda: seen.update(page.text("[data-key='in mentions'] a").split("\n"))
                   or len(seen - {""}) == wanted)
        page.click("Next page")
    assert seen - {""} == {f"name {n}" for n in range(150)}
    last_page = page.text("[data-key='in mentions'] a")
    page.click("name 154")
    page.sees("name 154", within="h1")
    page.back()
    page.sees(last_page, within="[data-key='in mentions'] a")


def test_a_relation_shows_its_ends_in_any_generation(embedded, page):
    server = embedded.serve()
    ends = {"subject": {"document_id": "a"}, "predicate": "owns", "object": ["b", {"id": "c"}]}
    server.post("/documents/bulk", [
        *(note(name, name=f"name of {name}") for name in "abc"),
        note("listed", "relation", schema_version="0.9.0", data=ends),
        {"id": "camel", "dtype": "relation", "schemaVersion": "0.10.1", "source": {"id": "b"},
         "destination": {"id": "c"}, "predicate": "org.starintel/core@1/uses"}])
    page.open(server, "document", id="listed")
    page.sees("a → owns → b and 1 more", "name of a", "name of b", "name of c")
    page.click("Explore")
    page.nodes(3)
    assert page.graph("cy.edges().map(edge => edge.data('label'))") == ["owns", "owns"]
    page.open(server, "document", id="camel")
    page.sees("b → uses → c", "name of b", "name of c")


def test_tags_history_sightings_and_an_export_of_the_selected(site, page):
    server = site.serve()
    server.post("/documents/bulk", [
        note(name, name=f"harbour {name}", colour="red", sources=["feed-a"]) for name in "abc"])
    server.call("PATCH", "/document/a", {"colour": "green"})
    page.open(server, "documents", q="harbour")
    page.tick("harbour a")
    page.tick("harbour b")
    page.click("Export")
    assert sorted(re.findall(rb"harbour (.)", page.download(site.folder, "starflow.csv", "csv"))) == [b"a", b"b"]
    page.click("Tag")
    page.fill("add", "x" * 500 + Keys.ENTER)
    page.sees("tag", within="dialog .problem")
    page.fill("add", "kit one, urgent")
    page.fill("note", "Seen in <b>March</b>")
    page.confirm("Save")
    page.sees("Changed 2 documents")

    page.click("harbour a")
    page.sees("Seen in <b>March</b>", "feed-a", "First seen")
    page.sees("red → green", "tagged", within=".history")
    page.click("kit one")
    page.sees("2 documents found")


def test_retract_after_a_preview_and_restore(site, page):
    add_walker(site, {"root": ["bad", "good"], "bad": ["junk", "shared"], "good": ["shared"]})
    server = site.serve()
    server.post("/new/document/node", node("root"))
    trace = server.ended(node_id("root"))["id"]
    page.open(server, "document", id=node_id("bad"))
    page.click("Retract")
    page.sees("2 documents and 3 relations would go", "junk", "1 document would stay", within="dialog")
    assert server.document(node_id("junk"))
    page.fill("reason", "a parked domain")
    page.confirm("Retract")
    page.sees("This document is retracted", "a parked domain")
    assert not server.document(node_id("junk"))
    page.open(server, "trace", id=trace)
    assert set(page.nodes(3)) == {node_id(name) for name in ("root", "good", "shared")}
    page.search(node_id("bad"))
    page.sees("Retracted:", "No document matches")

    page.click("Retractions")
    page.sees("a parked domain", "2 documents and 3 relations", within="tbody")
    page.click("Restore")
    page.confirm("Restore")
    page.sees("Nothing is retracted", "Restored 2 documents")
    assert server.document(node_id("junk"))


def test_a_skipped_actor_is_explained(embedded, page):
    embedded.actor("picky", on=["new.note"], where={"colour": "green"})
    server = embedded.serve()
    server.post("/new/document/note", note("a", colour="red"))
    page.open(server, "document", id="a")
    page.sees("picky", "only when its fields have certain values", "run the actor on this document", within=".not-run")


def test_back_closes_a_dialog_and_returns_to_the_place_in_a_list(embedded, page):
    def place():
        return page.script("return document.querySelector('main').scrollTop")

    server = embedded.serve()
    server.post("/documents/bulk", [note(f"n{n:03}") for n in range(120)])
    page.open(server, "documents")
    page.click("Next page")
    page.tick("n095")
    page.script("document.querySelector('.toolbar .action:last-child').click()")
    page.has("dialog", 1)
    assert (scrolled := place()) > 0
    page.back()
    page.lacks("dialog")
    assert place() == scrolled and "n095" in page.text("tbody") and server.document("n095")

    page.click("n095")
    page.sees("First seen")
    page.back()
    eventually(lambda: place() == scrolled and "n095" in page.text("tbody"), "the place in the list")
    page.sees("1 selected")
    page.back()
    page.sees("n000", within="tbody")


def test_a_key_that_only_reads_is_offered_no_change(embedded, page):
    embedded.actor("failing", 'return {"error": "no", "retry": False}', on=["new.note"])
    keys = {role: embedded.cli("keys", "add", role + "er", "--role", role).stdout.strip() for role in ("read", "write")}
    server = embedded.serve(env={"STARFLOW_API_KEY": "made-up"})
    server.post("/documents/bulk", [note("a"), note("gone")])
    server.post("/new/target/domain-enricher", {"target": "example.org", "recurring": True, "delay": 3600})
    trace = server.ended("a")["id"]
    server.ended("gone")
    server.post("/retractions", {"values": ["gone"]})
    views = {"start": "Start here", "documents": "All ", "document?id=a": "First seen",
             "document?id=gone": "is retracted",
             f"trace?id={trace}&node=a": "First seen", "retractions": "gone", "actors": "failing",
             "schedules": "example.org", "dead-letters": "failing;2 dead letters"}
    changes = {"Start", "Preview", "Run", "Run an actor", "Tag", "Retract", "Restore", "Rerun", "Change", "Stop",
               "Replay", "Drop", "Replay all", "Drop all"}
    page.open(server)
    for role, expected in (("read", set()), ("write", changes)):
        page.fill("key", keys[role] + Keys.ENTER)
        page.sees(f"{role}er ({role})")
        offered = set()
        for view, words in views.items():
            page.open(server, view)
            page.sees(*words.split(";"), within="main")
            offered |= set(page.script("return [...document.querySelectorAll('main button')]"
                                       ".filter(e => e.checkVisibility()).map(e => e.innerText)"))
        assert offered & changes == expected
        page.click(f"{role}er ({role})")
