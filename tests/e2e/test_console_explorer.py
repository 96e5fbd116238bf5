"""The console's graph: the explorer, and a trace."""

import pytest
from harness import eventually
from samples import add_walker, node, node_id, note, relation, release
from selenium.webdriver.common.keys import Keys

pytestmark = pytest.mark.large
ASIDE = "//aside"
SELECTED = "//*[contains(@class, 'selected')]"


def drawn_edges(page):
    return {tuple(edge) for edge in page.graph(
        "cy.edges().map(edge => [edge.source().id().slice(1), edge.data('label'), edge.target().id().slice(1)])")}


def serve_chain(site):
    """a, b, c and d in a row, and x and y on a."""
    server = site.serve()
    server.post("/documents/bulk", [
        *(note(name, name=f"name-{name}") for name in "abcdxy"), relation("a", "owns", "x"), relation("y", "uses", "a"),
        *(relation(one, "links-to", other) for one, other in ("ab", "bc", "cd"))])
    return server


def test_expand_find_a_path_hide_and_reload(site, page):
    page.open(serve_chain(site), "explore")
    page.sees("Start from any document")
    page.fill("node", "name-a")
    page.click("name-a", within=ASIDE)
    page.nodes(1)
    page.click("Expand", within="//li[@data-key='out owns']")
    assert set(page.nodes(2)) == {"a", "x"}
    page.back()
    page.lacks(".inspector")
    page.fill("node", "name-d")
    page.click("name-d", within=ASIDE)
    assert set(page.nodes(3)) == {"a", "x", "d"}
    page.click("← All nodes")
    page.lacks(".inspector")

    page.click_node("x", shift=True)
    page.click_node("d", shift=True)
    page.click("Find the path")
    page.nodes(5)
    assert drawn_edges(page) == {("a", "owns", "x"), *((one, "links-to", other) for one, other in ("ab", "bc", "cd"))}
    page.click("Hide", within=SELECTED)
    page.nodes(3)
    page.driver.refresh()
    assert set(page.nodes(3)) == {"a", "b", "c"}
    page.click("Actors")
    page.click("Explorer")
    page.click("Show 2 hidden")
    page.nodes(5)


def test_work_on_several_nodes_shows_in_place(site, page):
    site.actor("owner", 'emit({"dtype": "org"}, key="of-" + request["document"]["_id"], predicate="owned-by")')
    server = serve_chain(site)
    page.open(server, "documents", q="name-a OR name-b")
    page.sees("All 2")
    page.click("Explore")
    before = page.nodes(2)
    assert drawn_edges(page) == {("a", "links-to", "b")}
    page.click("Select all")
    page.click("Run an actor")
    page.choose("actor", "owner")
    page.confirm("Run")
    after = page.nodes(4)
    assert all(after[name]["at"] == node["at"] for name, node in before.items())
    owners = {(name, "owned-by", f"org:default:of-{name}") for name in "ab"}
    eventually(lambda: drawn_edges(page) == {("a", "links-to", "b"), *owners})

    page.click("Tag")
    page.fill("add", "pair")
    page.confirm("Save")
    assert server.get("/documents/count?q=tag:pair") == {"count": 2}
    page.tick("name-a")
    page.click("Retract")
    page.confirm("Retract")
    assert set(page.nodes(2)) == {"a", "org:default:of-a"}


@pytest.mark.parametrize("settings", [{}, {"on": ["new.note"]}], ids=["by a target", "as a subscriber"])
def test_what_an_actor_finds_is_joined_to_the_document(embedded, page, settings):
    embedded.run([note("a", name="name-a", dataset="case")])
    embedded.actor("owner", 'emit({"dtype": "org"}, key="found", predicate="owned-by")', **settings)
    server = embedded.serve()
    page.open(server, "document", id="a")
    page.choose("actor", "owner")
    page.click("Run")
    for _ in ("the explorer", "the trace"):
        assert set(page.nodes(2)) == {"a", "org:case:found"}
        assert drawn_edges(page) == {("a", "owned-by", "org:case:found")}
        if page.count(".part a"):
            page.click("1 run, 1 new document")
            page.sees("1 document derived")


def test_an_open_node_follows_its_trace(site, page):
    add_walker(site, {"root": ["a", "b"], "a": ["late"]})
    site.actor("grader", """
        wait_for_file("graded")
        say(update={"grade": "excellent"})
        """, on=["new.node"], where={"name": "a"})
    site.write("hold-a", "")
    server = site.serve()
    server.post("/new/document/node", node("root"))
    page.open(server, "trace", id=server.trace_of(node_id("root"))["id"], node=node_id("a"))
    page.sees("← derived-from 1", within=".inspector")
    page.script("document.querySelector('.inspector .fields details').open = true")
    release(site, "a")
    page.sees("→ derived-from 1", "late", within=".inspector")
    assert page.count(".inspector .fields details[open]") == 1
    site.write("graded", "")
    page.sees("excellent", within=".inspector dl")


def test_a_node_past_those_drawn_is_drawn_and_centred(embedded, page):
    embedded.actor("burst", "for n in range(3000): emit(dict(dtype='leaf', name=f'leaf-{n}'), key=str(n))")
    server = embedded.serve()
    page.open(server, "trace", id=server.ended(server.post("/new/target/burst", {"target": "seed"})["_id"])["id"])
    drawn = page.nodes(2000)
    number = next(n for n in range(3000) if f"leaf:default:{n}" not in drawn)
    page.fill("node", f"leaf-{number}" + Keys.ENTER)
    for _ in ("as it is found", "from its address"):
        assert f"leaf:default:{number}" in page.nodes(2001)
        assert page.graph("(({x, y}) => Math.hypot(x - cy.width() / 2, y - cy.height() / 2))"
                          "(cy.nodes('.chosen').renderedPosition())") < 15
        page.driver.refresh()


def test_back_closes_a_node_and_the_list_keeps_its_place(embedded, page):
    add_walker(embedded, {"root": [f"n{n:02}" for n in range(70)]})
    server = embedded.serve()
    server.post("/new/document/node", node("root"))
    page.open(server, "trace", id=server.ended(node_id("root"))["id"])
    page.click("n65", within=ASIDE)
    place = page.script("return document.querySelector('.node-list').scrollTop")
    page.click("root", within="//*[contains(@class, 'relations')]")
    page.sees("→ derived-from 70", within=".inspector")
    page.back()
    page.lacks(".inspector")
    assert page.script("return document.querySelector('.node-list').scrollTop") == place > 0
    page.nodes(71)


def test_outputs_that_were_left_out_are_explained(embedded, page):
    embedded.config["limits"] = {"max_fanout": 3}
    add_walker(embedded, {"root": list("abcde")})
    server = embedded.serve()
    server.post("/new/document/node", node("root"))
    page.open(server, "trace", id=server.ended(node_id("root"))["id"], node=node_id("root"))
    page.sees("2 outputs left out, past the limit of 3", "continue the trace", within=".explained")
    page.sees("more results for one input than a step may keep", within=".inspector")
    page.click("Continue")
    page.confirm("Continue")
    page.nodes(6)
    page.lacks(".explained")


def test_the_graph_fits_a_phone(embedded, page):
    add_walker(embedded, {"root": list("abc")})
    server = embedded.serve()
    server.post("/new/document/node", node("root"))
    page.resize(375, 740)
    page.open(server, "trace", id=server.ended(node_id("root"))["id"])
    page.nodes(4)
    page.click_node(node_id("b"))
    page.sees("b", within=".inspector h3")
    for part in (".canvas", ".inspector h3"):
        x, y = page.place_of(part)
        assert 0 < x < 375 and 0 < y < 740
    assert page.graph("cy.width()") > 350 and page.graph("cy.height()") > 250
    assert page.script("const main = document.querySelector('main'); return main.scrollWidth - main.clientWidth") == 0


def test_the_keyboard_searches_explores_and_retracts(embedded, page):
    server = serve_chain(embedded)
    page.open(server, "actors")
    page.sees("url-extractor")
    page.press("/", "name-b", Keys.ENTER)
    page.sees("All 1")
    page.tab_to("Explore")
    page.press(Keys.ENTER)
    page.nodes(1)
    page.tab_to("Find a node")
    page.press(Keys.DOWN, Keys.ENTER)
    page.sees("links-to", within=".inspector")
    page.tab_to("Expand all")
    page.press(Keys.ENTER)
    page.nodes(3)
    page.press(Keys.ESCAPE)
    page.lacks(".inspector")
    page.tab_to("Select name-")
    page.press(Keys.SPACE)
    page.tab_to("The graph")
    page.tab_to("Retract")
    page.press(Keys.ENTER)
    page.has("dialog", 1)
    page.press(Keys.ENTER)
    page.lacks("dialog")
    assert server.list("/retractions") == []
    eventually(lambda: not page.count("[aria-busy]"))
    page.press(Keys.ENTER)
    page.fill("reason", "a mistake" + Keys.ENTER)
    page.nodes(2)
    assert [each["reason"] for each in server.list("/retractions")] == ["a mistake"]


def test_an_expansion_says_what_it_left_and_has_some_of_each_kind(embedded, page):
    server = embedded.serve()
    server.post("/documents/bulk", [
        note("hub"), *(relation(f"in{n}", "uses", "hub") for n in range(110)), relation("hub", "owns", "rare")])
    page.open(server, "document", id="hub")
    page.click("Explore")
    page.sees("more neighbours", within=".part")
    drawn = page.nodes(page.graph("cy.nodes().length"))
    assert "rare" in drawn and drawn["hub"]["label"] == f"hub +{112 - len(drawn)}"
    page.click("Expand further")
    eventually(lambda: page.graph("cy.nodes().length") > 100)
    page.click("Expand further")
    assert page.nodes(112)["hub"]["label"] == "hub"


def test_a_run_that_fails_says_why_on_its_node_which_escape_closes(embedded, page):
    embedded.actor("broken", 'return {"error": "the registry is down", "retry": False}')
    page.open(serve_chain(embedded), "document", id="x")
    page.choose("actor", "broken")
    page.click("Run")
    page.sees("failed", within=".legend")
    page.click_node("x")
    page.sees("broken", "the registry is down", within=".inspector")
    page.press(Keys.ESCAPE)
    page.lacks(".inspector")
