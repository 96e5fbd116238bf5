"""Remakes docs/images/console.png from a made-up investigation.

With --measure, times a graph of 2,000 nodes. With --million, times searches and pages in a store of 1,000,000.
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from browser import Browser
from harness import ROOT, Site, eventually

LURE = ("Parcel held at customs: pay at https://parcel-help.test/pay or https://post-fees.test/id, "
        "questions to https://billing.example.org/help")

SUBDOMAINS = """
    for name in {"parcel-help.test": ["login", "cdn", "mail", "kit"], "post-fees.test": ["pay", "app", "www"],
                 }.get(input["record"], []):
        emit({"dtype": "domain", "record": f"{name}.{input['record']}"}, key=f"{name}.{input['record']}",
             predicate="related-to")
    """
RESOLVER = """
    ip = {"login": "192.0.2.17", "kit": "192.0.2.17", "cdn": "192.0.2.80", "mail": "192.0.2.25",
          "pay": "198.51.100.4", "app": "198.51.100.4", "www": "198.51.100.9", "billing": "203.0.113.30",
          }.get(input["record"].split(".")[0])
    if ip:
        emit({"dtype": "host", "ip": ip}, key=ip, predicate="resolves-to")
    """
NEIGHBOURS = """
    if input["ip"] == "192.0.2.25":
        return {"error": "the source refused the query", "retry": False}
    if input["ip"] == "203.0.113.30":
        wait_for_file("done")
    for name in {"192.0.2.17": ["tax-refund", "bank-verify", "toll-due", "gift-claim"],
                 "198.51.100.4": ["redeliver", "customs-pay", "track-box"]}.get(input["ip"], []):
        emit({"dtype": "domain", "record": f"{name}.test"}, key=f"{name}.test", predicate="related-to")
    """
WHOIS = """
    if input["record"] == "billing.example.org":
        emit({"dtype": "org", "name": "Example Billing"}, key="billing")
        emit({"dtype": "email", "email": "abuse@example.org"}, key="abuse")
    if input["record"] == "post-fees.test":
        emit({"dtype": "email", "email": "ops@mailbox.test"}, key="ops")
    """
ACCOUNTS = """
    for place in ["forum", "code", "market"] if input["email"].startswith("ops") else []:
        emit({"dtype": "user", "name": f"ops77 on {place}.test"}, key=place, predicate="account-of")
    """


def investigate(site):
    """Returns the server and the trace's id, once only the step that waits for the file "done" is left."""
    site.config["limits"] = {"max_depth": 6}
    site.config["scope"] = {"deny": ["bank-verify.test", "customs-pay.test"]}
    site.actor("subdomains", SUBDOMAINS, on=["new.domain"], repeatable=True)
    site.actor("resolver", RESOLVER, on=["new.domain"], repeatable=True)
    site.actor("passive-dns", NEIGHBOURS, on=["new.host"], concurrency=2)
    site.actor("whois", WHOIS, on=["new.domain"])
    site.actor("accounts", ACCOUNTS, on=["new.email"])
    server = site.serve()
    server.post("/new/document/message",
                {"_id": "report", "dataset": "phishing", "title": "Parcel-fee phishing wave", "content": LURE})
    eventually(lambda: [server.trace_of("report")["counts"][name] for name in ("open", "done")] == [1, 55])
    return server, server.trace_of("report")["id"]


def screenshot(site, page):
    server, trace = investigate(site)
    page.prefer("dark")
    page.open(server, "trace?" + urlencode({"id": trace, "node": "host:phishing:192.0.2.17"}))
    page.sees("Parcel-fee", within=".chain")
    page.driver.save_screenshot(str(ROOT / "docs" / "images" / "console.png"))
    site.write("done", "")


def measure(site, page):
    site.actor("tree", """
        for n in range({"target": 37, "branch": 53}[input["dtype"]]):
            emit({"dtype": "branch" if input["dtype"] == "target" else "leaf", "name": f"host-{n}.example.org"})
        """, on=["new.branch"], repeatable=True)
    server = site.serve()
    trace = server.ended(server.post("/new/target/tree", {"target": "tree"})["_id"])
    page.open(server, "actors")
    page.sees("tree")
    page.devtools("Performance.enable", timeDomain="threadTicks")

    def cpu_seconds():
        metrics = page.devtools("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    began = cpu_seconds()
    page.open(server, f"trace?id={trace['id']}")
    page.sees("leaf", within=".legend")
    page.driver.get_screenshot_as_png()
    print(f"{page.graph('cy.nodes().length')} nodes read, laid out and drawn: {cpu_seconds() - began:.2f} s of CPU")
    pan, began, frames = page.graph("cy.pan().x"), cpu_seconds(), 120
    for n, event in enumerate(["mousePressed"] + ["mouseMoved"] * frames):
        page.devtools("Input.dispatchMouseEvent", type=event, x=200 + n, y=100, button="left", buttons=1)
    assert page.graph("cy.pan().x") > pan + frames / 2
    print(f"dragging it: {(cpu_seconds() - began) / frames * 1000:.1f} ms of CPU a frame")


# Goes to an address, and gives the milliseconds until each selector has a match.
TIME_TO_SHOW = """
    const [address, selectors, done] = arguments, began = performance.now();
    location.hash = address;
    const look = () => selectors.every((selector) => document.querySelector(selector))
        ? done(performance.now() - began) : setTimeout(look, 2);
    look();
    """


def million(site, page):
    sys.path.insert(0, str(ROOT / "bench"))
    from asking import graph
    with (site.folder / "input.jsonl").open("w") as file:
        file.writelines(json.dumps(document) + "\n" for document in graph(1_000_000))
    site.cli("run", "input.jsonl")
    print(site.cli("search", "*", "--count").stdout.strip(), "documents")
    server = site.serve()
    found, whole = ["tbody tr", ".facet a"], [".fields", ".neighbours a", ".history li", "a[href^='#/documents']"]
    views = {f"documents?{urlencode({'q': q})}": found for q in (
        "10[.]0[.]3[.]7", "h777", "group7x", "*.zone7.example.org", "common", "dtype:relation", "*")}
    views |= {"documents": found, "document?id=h300000": [*whole, ".chain"], "document?id=hub": whole}
    for view, selectors in views.items():
        times = []
        for _ in range(5):
            page.open(server, "schedules")
            page.sees("Nothing is scheduled")
            times.append(page.driver.execute_async_script(TIME_TO_SHOW, f"#/{view}", selectors))
        print(f"{view}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        scratch, browser = Site(Path(folder)), Browser()
        try:
            {"--measure": measure, "--million": million, "": screenshot}["".join(sys.argv[1:])](scratch, browser)
        finally:
            browser.driver.quit()
            for process in scratch.processes:
                process.stop()
