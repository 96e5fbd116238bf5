"""The web console, in Chromium. Every test also ends with the checks of Browser.leave."""

import re
from urllib.parse import urlencode

import pytest
from harness import ROOT, eventually
from samples import add_walker, node, node_id, release, wait_for_calls
from selenium.webdriver.common.keys import Keys

pytestmark = pytest.mark.large
MESSAGES = ROOT / "examples" / "messages.jsonl"


def open_trace(page, server, actor):
    target = server.post(f"/new/target/{actor}", {"target": "seed"})
    page.open(server, f"trace?id={server.trace_of(target['_id'])['id']}")
    return target["_id"]


def test_static_files_need_no_key_and_carry_a_strict_policy(embedded):
    server = embedded.serve(env={"STARFLOW_API_KEY": "secret"})
    for path, kind in {"/ui": "text/html", "/ui/": "text/html", "/ui/console.js": "text/javascript",
                       "/ui/console.css": "text/css", "/ui/licenses.txt": "text/plain"}.items():
        reply = server.request("GET", path, headers={})
        assert (reply.status, reply.headers.get_content_type()) == (200, kind)
        policy = reply.headers["Content-Security-Policy"]
        assert set(re.findall("'(.*?)'", policy)) == {"none", "self", "script"}
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert b"Cytoscape Consortium" in reply.body and b"Open Font License" in reply.body
    assert server.request("GET", "/ui/absent.js").status == 404


def test_from_an_empty_store_to_a_graph_and_a_schedule(embedded, page):
    server = embedded.serve()
    page.open(server)
    page.sees("Nothing has run yet", "Drop a file")
    page.fill("target", "www.example.org")
    page.choose("actor", "domain-enricher")
    page.click("Start", within="//form")
    assert "domain:default:www.example.org" in page.nodes(2)
    page.sees("complete", "1 document derived", within="header")

    page.click("Start")
    page.fill("target", "hourly.example.org")
    page.fill("every", "3600")
    page.choose("actor", "domain-enricher")
    page.click("Start", within="//form")
    page.sees("hourly.example.org", "1 h", "in ", within="tbody")


def test_a_dropped_file_is_found_explained_and_given_to_an_actor(embedded, page):
    embedded.actor("whois", 'emit({"dtype": "org", "name": "Owner of " + request["document"]["record"]})')
    server = embedded.serve()
    page.open(server)
    page.drop(embedded.folder / embedded.write("in.jsonl", MESSAGES.read_text() + '{"no": "dtype"}\n'))
    page.sees("Found 4 documents", "Line 5:", within=".uploads")
    page.click("Store")
    page.sees("4 stored", "Line 5:", within=".uploads")
    for number in range(1, 5):
        server.ended(f"message-{number}")

    page.click("See the documents")
    page.click("domain3")
    eventually(lambda: page.text("td:nth-child(3)").split() == ["domain"] * 3)
    page.search("url:demo:https://login.parcel-tracking.test/verify")
    page.click("https://login.parcel-tracking.test/verify")
    page.sees("← extracted-from", "→ derived-from", within=".relations")
    page.click("login.parcel-tracking.test")
    page.sees("recordType", within="dl")
    page.sees("Same kit as last week", "The mirror moved", "url-extractor · extracted-from", within=".chain")

    page.choose("actor", "whois")
    page.click("Run")
    page.sees("Owner of login.parcel-tracking.test", within=".nodes")


def test_a_graph_grows_in_place_through_cancel_and_continue(embedded, page):
    embedded.config["limits"] = {"max_depth": 3}
    embedded.actor("chain", """
        n = input.get("n", 0) + 1
        if n == 2:
            wait_for_file("go")
        if n < 5:
            emit({"dtype": "link", "n": n}, key=str(n))
        """, on=["new.link"], repeatable=True)
    server = embedded.serve()
    open_trace(page, server, "chain")
    first = page.nodes(2)
    page.sees("working", within=".legend")
    page.click("Cancel")
    page.sees("cancelled", within=".badge")
    embedded.write("go", "")
    page.click("Continue")
    page.confirm("Continue")
    page.sees("truncated", "1 stopped by depth", within="header")
    page.sees("stopped", within=".legend")
    assert page.nodes(4)["link:default:3"]["mark"] == "stopped"

    page.click("Continue")
    page.confirm("Continue")
    last = page.nodes(5)
    assert last["link:default:3"]["mark"] == ""
    assert all(last[name]["at"] == node["at"] for name, node in first.items())
    assert page.graph("cy.edges().map(edge => edge.data('label'))") == ["derived-from"] * 4


def test_a_failure_is_marked_counted_and_replayed(embedded, page):
    embedded.actor("flaky", """
        say(event={"eventType": "tried", "details": "port 43"})
        if not os.path.exists("mended"):
            return {"error": "the registry is down", "retry": False}
        emit({"dtype": "answer"}, key="1")
        """, on=["new.question"], rate=50)
    server = embedded.serve()
    root = open_trace(page, server, "flaky")
    page.sees("failed", within=".legend")
    page.click_node(root)
    page.sees("the registry is down", within="aside")
    page.click("Actors")
    eventually(lambda: re.search(r"flaky\s+new.question\s+its targets\s+0\s+\S+\s+50/s\s+0\s+0\s+1", page.text()))
    page.click("Events")
    page.sees("tried", "port 43", within="tbody")

    page.click("Dead letters")
    page.sees("the registry is down", within="tbody")
    embedded.write("mended", "")
    page.click("Replay")
    page.sees("No dead letters", "The replay succeeded")
    eventually(lambda: server.document("answer:default:1"))


def test_shared_work_is_drawn_as_it_goes_on_and_marked(embedded, page):
    add_walker(embedded, {"one": ["a"], "two": ["a"], "a": ["b"], "b": ["c"]})
    for name in "ab":
        embedded.write(f"hold-{name}", "")
    server = embedded.serve()
    server.post("/new/document/node", node("one"))
    wait_for_calls(embedded, "walker", 2)
    server.post("/new/document/node", node("two"))
    page.open(server, f"trace?id={server.trace_of(node_id('two'))['id']}")
    page.sees("running", "1 shared", "waits for 1 trace", within="header")
    release(embedded, "a")
    assert node_id("b") in page.nodes(3)
    release(embedded, "b")
    assert node_id("c") in page.nodes(4)
    page.sees("complete", within="header")
    eventually(lambda: re.search(r"shared\s+3", page.text(".legend")), "the legend")


def test_the_key_is_asked_for_kept_for_the_tab_and_sent_with_an_export(embedded, page):
    server = embedded.serve(env={"STARFLOW_API_KEY": "open-sesame"})
    server.post("/documents/bulk", MESSAGES.read_bytes())
    trace = server.ended("message-1")["id"]
    page.open(server, f"trace?id={trace}")
    page.fill("key", "wrong" + Keys.ENTER)
    page.sees("The server refused that key")
    page.fill("key", "open-sesame" + Keys.ENTER)
    page.sees("Your invoice is overdue", within="h1")
    page.driver.refresh()
    page.sees("Your invoice is overdue", within="h1")
    assert page.script("return [localStorage.length, document.cookie]") == [0, ""]

    page.click("Export")
    saved = page.download(embedded.folder, f"trace-{trace}.dot", "dot")
    assert saved == server.request("GET", f"/export?format=dot&trace={trace}").body


def test_hostile_text_stays_text_and_any_id_survives_a_reload(embedded, page):
    markup = '<img src=x onerror="document.title=1"><a href="/health">x</a>'
    name = f"a/../b?c=d&e#f %41+é😀{markup}"
    embedded.actor("echo", """
        say(event={"eventType": input["name"], "details": input["name"]})
        return {"error": input["name"], "retry": False}
        """, on=["new.note"])
    server = embedded.serve()
    server.post("/new/document/note", {"_id": name, "dataset": markup, "name": markup, markup: "javascript:void(0)",
                                       "big": 2**63 - 1})
    trace = server.ended(name)["id"]
    for view in ["traces", "documents", "events", "dead-letters", "trace?" + urlencode({"id": trace, "node": name}),
                 "document?" + urlencode({"id": name})]:
        page.open(server, view)
        eventually(lambda: page.driver.title.lower().startswith(view.partition("?")[0].replace("-", " ") + " "))
        page.sees(markup, within="aside dl" if "node=" in view else "main")
        assert not page.script("return document.querySelector('main img, a:not([href^=\"#/\"])')")
    page.driver.refresh()
    page.sees(name, "javascript:void(0)", str(2**63 - 1), within="dl")

    page.open(server, "trace?id=absent")
    page.sees("Not found", "absent", within=".banner")
    server.stop()
    page.click("Actors")
    page.sees("The server does not answer", within=".banner")


def test_the_keyboard_reaches_a_node_and_the_theme(embedded, page):
    def is_dark():
        return page.script("return getComputedStyle(document.documentElement).colorScheme") == "dark"

    server = embedded.serve()
    server.post("/documents/bulk", MESSAGES.read_bytes())
    server.ended("message-1")
    page.prefer("dark")
    page.open(server)
    page.sees("Your invoice", within="tbody")
    assert is_dark()
    page.tab_to("Light or dark")
    page.press(Keys.ENTER)
    assert not is_dark()
    page.tab_to("Your invoice")
    page.press(Keys.ENTER)
    page.nodes(3)
    page.tab_to("The graph")
    zoom = page.graph("cy.zoom()")
    page.press("-")
    assert page.graph("cy.zoom()") < zoom
    page.tab_to("Find a node")
    page.press("domain", Keys.DOWN, Keys.ENTER)
    page.sees("billing.example.org", "recordType", within="aside")
    assert page.graph("cy.nodes('.chosen').id()") == "ndomain:demo:billing.example.org"
    page.press(Keys.ESCAPE)
    eventually(lambda: page.script("return document.activeElement.innerText").strip() == "billing.example.org")


def test_a_hidden_tab_asks_for_nothing(embedded, page):
    page.open(embedded.serve(), "schedules")
    page.sees("Nothing is scheduled")
    asked = page.driver.execute_async_script("""
        const [done] = arguments, real = fetch, counts = [];
        let hidden = true, calls = 0;
        window.fetch = (...request) => (calls++, real(...request));
        Object.defineProperty(document, "hidden", {get: () => hidden});
        addEventListener("hashchange", () => setTimeout(() => {
            counts.push(calls);
            hidden = false;
            document.dispatchEvent(new Event("visibilitychange"));
            setTimeout(() => done([...counts, calls]));
        }));
        location.hash = "#/events";""")
    assert asked == [0, 1]


def test_a_large_graph_shows_a_part_and_expands(embedded, page):
    embedded.actor("burst", "for n in range(2600): emit(dict(dtype='leaf'), key=str(n))")
    server = embedded.serve()
    root = open_trace(page, server, "burst")
    page.sees("Showing 2,000 of 2,601 nodes", within=".part")
    assert page.nodes(2000)[root]["label"] == "seed +601"
    page.click("seed", within="//aside")
    page.sees("Showing 2,500 of 2,601 nodes", within=".part")
    page.click("Show more")
    page.nodes(2601)
    assert page.text(".part") == ""


def test_the_console_counts_a_traces_documents_as_the_command_does(embedded, page):
    add_walker(embedded, {"root": ["a", "b"], "a": ["b", "root"]})
    embedded.run([node("root")])
    (trace,) = embedded.json("traces")
    assert "2 new" in embedded.cli("traces", "show", trace["id"]).stdout
    page.open(embedded.serve(), f"trace?id={trace['id']}")
    page.sees("2 documents derived", within="header")
