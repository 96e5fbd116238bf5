"""The console's Start page, and a server that is away."""

import json
import signal

import pytest
from harness import eventually
from samples import note

pytestmark = pytest.mark.large
FILES = {
    "notes.txt": ("text", "It called hxxp://one[.]example.org/a today."),
    "alerts.csv": ("csv", "when;domain\n2026;two.example.org\n"),
    "page.html": ("html", '<a href="https://three.example.org/">here</a>'),
    "mail.eml": ("eml", "From: sender@four.example.org\nSubject: hello\n\nNothing more.\n"),
    "bundle.json": ("stix", json.dumps({"type": "bundle", "id": "bundle--1", "objects": [
        {"type": "domain-name", "id": "domain-name--1", "value": "five.example.org"}]})),
    "event.json": ("misp", json.dumps({"Event": {"Attribute": [{"type": "domain", "value": "six.example.org"}]}})),
    "documents.json": ("documents", json.dumps([note("seven")], indent=1)),
}
# Holds back the requests that store, until `release` is called.
HOLD_UPLOADS = """
    const real = fetch, held = new Promise((resolve) => (window.release = resolve));
    window.fetch = (url, init) => init.method === "POST" && !url.includes("dry_run")
        ? held.then(() => real(url, init)) : real(url, init);
    """


def test_pasted_text_is_previewed_and_then_stored(site, page):
    server = site.serve()
    page.open(server, "start")
    page.fill("pasted", "login[.]example.org\n192.0.2.7:443\nnot a value")
    page.click("Preview")
    page.sees("Found 2 indicators", "login.example.org", "192.0.2.7", within=".upload")
    page.choose("format", "list")
    page.sees("Line 3:", within=".upload")
    assert server.list("/documents") == []
    page.fill("into", "case-7")
    page.click("Store")
    page.sees("2 stored", within=".upload")
    page.click("See the trace")
    assert "host:case-7:192.0.2.7" in page.nodes(3)


def test_every_format_is_recognised(embedded, page):
    server = embedded.serve()
    page.open(server, "start")
    for name, (format, content) in FILES.items():
        page.drop(embedded.folder / embedded.write(name, content))
        page.sees(name, "Found 1 ", within=".upload:first-child")
        assert page.script("return document.querySelector('.upload select').value") == format
        page.click("Store")
        page.sees("1 stored", within=".upload:first-child")
    page.drop(embedded.folder / embedded.write("report.pdf", "%PDF-1.7"))
    page.sees("PDF", within=".upload:first-child .problem")


def test_each_outcome_is_counted_and_each_error_has_its_line(site, page):
    server = site.serve()
    server.post("/documents/bulk", [note(f"n{n}", colour="red") for n in range(5)])
    lines = [json.dumps(note(f"n{n}", colour="red" if n < 3 else "blue")) for n in range(9)]
    lines += ["", "", *["{broken", "", '{"no": "dtype"}'] * 6]
    page.open(server, "start")
    page.drop(site.folder / site.write("in.jsonl", "\n".join(lines)))
    page.click("Store")
    page.sees("4 stored", "3 duplicates", "2 conflicts", "12 errors", "2 dead letters", within=".upload")
    assert page.text(".scrolling b").split("\n") == [f"Line {n + 1}: " for n in range(9, len(lines)) if lines[n]]


def test_a_second_file_is_taken_during_an_upload(embedded, page):
    server = embedded.serve()
    page.open(server, "start")
    page.script(HOLD_UPLOADS)
    for name, place in (("first", ".drop"), ("second", ".upload")):
        page.drop(embedded.folder / embedded.write(f"{name}.jsonl", [note(name)]), onto=place)
        page.click("Store")
        page.sees(name, "Storing", within=".upload:first-child")
    page.click("Actors")
    page.script("release()")
    page.sees("first.jsonl", "second.jsonl", within=".notices")
    page.click("Start")
    page.has(".outcomes", 2)
    assert server.document("first") and server.document("second")


def test_start_recovers_when_the_server_comes_back(embedded, page):
    server = embedded.serve()
    page.open(server, "actors")
    page.sees("url-extractor")
    server.stop()
    page.click("Start")
    page.sees("The server does not answer", within=".banner")
    embedded.start("serve", "--listen", f"127.0.0.1:{server.port}")
    page.fill("target", "www.example.org")
    page.choose("actor", "domain-enricher")
    page.lacks(".banner")
    page.click("Start", within="//form")
    page.nodes(2)


def test_a_request_that_hangs_times_out(embedded, page):
    server = embedded.serve()
    page.open(server, "start")
    page.fill("pasted", "example.org")
    page.script("""for (const name of ["setTimeout", "setInterval"]) {
        const real = window[name];
        window[name] = (work, wait) => real(work, wait >= 10000 && wait <= 20000 ? wait / 20 : wait);
    }""")
    server.popen.send_signal(signal.SIGSTOP)
    page.click("Preview")
    page.sees("took too long", within=".upload")
    page.click("Traces")
    page.sees("took too long", within=".banner")
    server.popen.send_signal(signal.SIGCONT)
    page.sees("Nothing has run yet")
    page.click("Start")
    eventually(lambda: page.count(".upload .problem") and page.click("Try again") or "Found 1" in page.text(".upload"))
