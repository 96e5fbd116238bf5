"""What `import` finds in each format. Nothing is stored here."""

import base64
import hashlib
import io
import json
import re
import zipfile
from email.message import EmailMessage

import pytest
from harness import ROOT

MD5, SHA256 = "9e107d9d372bb6826bd81d3542a419d6", "d7a8fbb307d7809469ca9abcb0082e4f8d5651e46d3cdb762d02d0bf37c9e592"
DATA = ROOT.parent / "shared" / "data"


def preview(site, name, content, *flags, expect=0):
    if isinstance(content, dict):
        content = json.dumps(content)
    return site.json("import", "--dry-run", site.write(name, content), *flags, expect=expect)


def values(result):
    return {each["value"]: each for each in result["indicators"]}


AS_SAVED = {
    "clean": lambda text: text.encode(),
    "Windows": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
    "old Mac": lambda text: text.replace("\n", "\r").encode(),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "no last line break": lambda text: text.rstrip("\n").encode(),
}


@pytest.mark.parametrize("saved", AS_SAVED)
def test_text_gives_each_indicator_with_its_first_line(embedded, saved):
    text = f"Café report\n\n“a[.]example” and\u00a0192.0.2.7:443\nagain a.example, then {MD5.upper()}\n"
    result = preview(embedded, "report.md", AS_SAVED[saved](text))
    assert {key: each["line"] for key, each in values(result).items()} == {"a.example": 3, "192.0.2.7": 3, MD5: 4}
    assert result["imports"][0]["repeats"] == 1 and not (embedded.folder / "starflow-data").exists()


@pytest.mark.parametrize("between", ["\r\n", " ", ","])
def test_no_indicator_is_cut_where_a_large_text_is_read_in_parts(embedded, between):
    names = [f"host-{i}.example.org" for i in range(40_000)]
    found = preview(embedded, "large.log", between.join(names))["indicators"]
    assert [each["value"] for each in found] == names
    assert found[-1]["line"] == (len(names) if "\n" in between else 1)


@pytest.mark.parametrize("saved", AS_SAVED)
def test_a_list_reports_the_lines_that_are_no_value(embedded, saved):
    text = '# café\n\n  Update.zip  # a domain\n"192.0.2.7",\n- as64496\ninvoice.pdf\n,,\nhttp://a.example/#top\n'
    done = embedded.cli("import", "--dry-run", "--format", "list", embedded.write("iocs", AS_SAVED[saved](text)),
                        "--json", expect=1)
    assert list(values(json.loads(done.stdout))) == ["update.zip", "192.0.2.7", "AS64496", "http://a.example/#top"]
    assert re.findall(r"iocs:(\d+): (\S+)", done.stderr) == [("6", '"invoice.pdf"')]


def test_a_name_in_another_encoding_is_reported_and_not_guessed(embedded):
    result = preview(embedded, "a.txt", "a.example\nbänk.example\n".encode("cp1252"), expect=1)
    assert list(values(result)) == ["a.example"]
    (error,) = result["imports"][0]["errors"]
    assert error["line"] == 2 and "UTF-8" in error["msg"]


@pytest.mark.parametrize("saved", AS_SAVED)
@pytest.mark.parametrize("separator, above", [(",", ""), (";", "Blocked in May, by the café\n\n"),
                                              ("\t", "Export\t\t\n"), ("|", "\n\n"), (";", "sep=;\n")])
def test_csv_keeps_the_other_cells(embedded, saved, separator, above):
    rows = [["Seen", "Value ", "Note"], ["May 1", "a[.]example", '"one, two; ""three""\nfour"'], ["", "", ""],
            ["May 2", f'"{MD5},{SHA256}"', 'a 5" disk from 192.0.2.7']]
    content = AS_SAVED[saved](above + "".join(separator.join(row) + "\n" for row in rows))
    first = 2 + (0 if above.startswith("sep") else above.count("\n"))
    found = values(preview(embedded, "siem.csv", content))
    assert [(key, each["row"], each["column"]) for key, each in found.items()] == [
        ("a.example", first, "Value"), (MD5, first + 2, "Value"), (SHA256, first + 2, "Value"),
        ("192.0.2.7", first + 2, "Note")]
    assert found["a.example"]["cells"]["Note"].split() == ["one,", "two;", '"three"', "four"]
    assert found[MD5]["cells"] == {"Seen": "May 2", "Note": 'a 5" disk from 192.0.2.7'}
    assert list(values(preview(embedded, "siem.csv", content, "--column", "value"))) == ["a.example", MD5, SHA256]


def test_csv_columns_say_what_their_cells_are(embedded):
    table = "user.name,event.id,file,domain\njo,1,update.zip,login.zip\n"
    assert list(values(preview(embedded, "a.csv", table))) == ["login.zip"]
    assert list(values(preview(embedded, "a.csv", table, "--column", "file"))) == ["update.zip"]
    assert preview(embedded, "a.csv", table, "--column", "user.name", expect=1)["imports"][0]["errors"][0]["line"] == 2
    assert "user.name, event.id" in embedded.cli("import", "a.csv", "--column", "ip", expect=1).stderr
    assert values(preview(embedded, "a.tsv", "a.example\tbad\nb.example\tworse\n"))["a.example"]["cells"] == {
        "column 2": "bad"}
    assert "row 2 opens" in embedded.cli("import", embedded.write("b.csv", 'a,b\n"x,y\nz,w\n'), expect=1).stderr


@pytest.mark.parametrize("table, found", [
    ("url\nhttps://a.example/?x=1,2\n", {"https://a.example/?x=1,2": "url"}),
    ("Made by:,jo@a.example\ntime,dns.question.name,src\n1,b.example,x\n",
     {"jo@a.example": "column 2", "b.example": "dns.question.name"}),
    ("type,value,file,User,agent_version\ndomain,a.zip,setup.py,john.do,1.2.3.4\n", {"a.zip": "value"})])
def test_csv_shapes(embedded, table, found):
    assert {key: each["column"] for key, each in values(preview(embedded, "a.csv", table)).items()} == found


def test_html_gives_what_is_shown_and_where_links_go(embedded):
    page = """<html><head><meta charset="shift_jis"><style>a.example {}</style><script>b.example</script></head>
        <body><!-- c.example --><table><tr><td>d.example</td><td>e<b>x</b>&period;exa<i
        style="display: none"><b>z</b>z</i>mple</td></tr></table>
        <p>Für <a href=" https:\\\\evil.example/?a=1&amp;b=2">https://bank.example/</a><a href="#top">up</a>
        <a href="mailto:Sales%40example.org">mail</a> <a href="tel:+15550100">call</a><img src="http://f.example/a.png">
        <form action="//g.example/post"></form></body></html> 192.0.2.7"""
    result = preview(embedded, "page.html", page)
    assert {key: each["line"] for key, each in values(result).items()} == {
        "d.example": 2, "ex.example": 2, "https://evil.example/?a=1&b=2": 4, "https://bank.example/": 4,
        "sales@example.org": 5, "https://g.example/post": 6, "192.0.2.7": 6}
    assert result["skipped"] == {"tel link": 1}


def test_mail_gives_its_senders_links_and_attachments(embedded):
    inner = EmailMessage()
    inner["From"] = "inner@example.net"
    inner.set_content("Visit http://bücher.example/" + "x" * 100, charset="iso-8859-1", cte="quoted-printable")
    mail = EmailMessage()
    mail["Received"] = "from mx.example.net ([192.0.2.7]) by in.example.org id 15.20.70.17 for <victim@example.org>"
    mail["From"], mail["To"], mail["Reply-To"] = "Bänk <help@bank.example>", "victim@example.org", "drop@example.net"
    mail.set_content("Plain hxxp://a[.]example/1", cte="base64")
    mail.add_alternative('<a href="http://b.example/2">here</a>', subtype="html", charset="utf-16", cte="base64")
    mail.add_attachment(b"MZ\0 c.example", maintype="application", subtype="octet-stream", filename="fäktura.exe")
    page = b'<meta http-equiv="Refresh" content="0; url=http://d.example/3"><script>go("http://e.example/4")</script>'
    mail.add_attachment(page, maintype="application", subtype="octet-stream", filename="open.HTM")
    mail.add_attachment(inner)
    found = values(preview(embedded, "phish.eml", mail.as_bytes()))
    program = hashlib.sha256(b"MZ\0 c.example").hexdigest()
    assert set(found) == {"mx.example.net", "192.0.2.7", "in.example.org", "help@bank.example", "drop@example.net",
                          "http://a.example/1", "http://b.example/2", program, hashlib.sha256(page).hexdigest(),
                          "http://d.example/3", "http://e.example/4", "inner@example.net",
                          "http://xn--bcher-kva.example/" + "x" * 100}
    assert (found[program]["filename"], found["drop@example.net"]["part"]) == ("fäktura.exe", "reply-to")


def stix(kind, key, **fields):
    return {"type": kind, "id": f"{kind}--{key}", **fields}


def test_stix_gives_observables_patterns_and_relationships(embedded):
    amber = "marking-definition--f88d31f6-486f-44da-b317-01333bde0b82"
    pattern = (f"[file:hashes.'SHA-256' = '{SHA256}' AND file:name = 'it\\'s url:value = \\'x.example\\''] OR "
               "[network-traffic:dst_ref.type = 'ipv4-addr' AND network-traffic:dst_ref.value IN ('192.0.2.1', "
               "'192.0.2.0/25')] OR [domain-name:value != 'good.example' OR domain-name:value NOT IN ('fine.example')]")
    bundle = {"type": "bundle", "objects": [
        stix("indicator", 1, pattern=pattern, object_marking_refs=[amber]),
        stix("indicator", 2, pattern="rule x {}", pattern_type="yara"),
        stix("indicator", 3, pattern="[url:value = 'http://old.example/']", revoked=True),
        stix("ipv4-addr", 1, value="192.0.2.1", object_marking_refs=["marking-definition--own"]),
        stix("marking-definition", "own", definition_type="tlp", definition={"tlp": "red"}),
        stix("autonomous-system", 1, number=64496), stix("vulnerability", 1, name="CVE-2021-44228"),
        stix("relationship", 1, relationship_type="belongs-to", source_ref="ipv4-addr--1",
             target_ref="autonomous-system--1"),
        stix("relationship", 2, relationship_type="indicates", source_ref="indicator--1", target_ref="malware--1"),
        stix("malware", 1), stix("report", 1, object_refs=["vulnerability--1"], object_marking_refs=[amber]),
        stix("observed-data", 1, objects={"0": {"type": "domain-name", "value": "a.example", "resolves_to_refs": ["1"]},
                                          "1": {"type": "ipv6-addr", "value": "2001:db8::1"}, "2": {"type": "mutex"}})]}
    result = preview(embedded, "bundle.json", bundle)
    assert {key: each.get("tlp") for key, each in values(result).items()} == {
        SHA256: "amber", "192.0.2.1": "red", "192.0.2.0/25": "amber", "AS64496": None, "CVE-2021-44228": "amber",
        "a.example": None, "2001:db8::1": None}
    assert result["skipped"] == {"file:name": 1, "domain-name:value !=": 1, "domain-name:value NOT IN": 1, "malware": 1,
                                 "indicator (yara)": 1, "indicator (revoked)": 1, "relationship": 1, "mutex": 1,
                                 "report": 1}
    embedded.cli("import", "bundle.json")
    assert {(d["source"], d["predicate"], d["target"]) for d in embedded.export("--dtype", "relation").values()
            if d["predicate"] != "extracted-from"} == {
        ("host:default:192.0.2.1", "belongs-to-asn", "network:default:AS64496"),
        ("domain:default:a.example", "resolves-to", "host:default:2001:db8::1")}


def attribute(kind, value, **fields):
    return {"type": kind, "value": value, "to_ids": False, **fields}


@pytest.mark.parametrize("wrap", [lambda event: event, lambda event: {"response": [{"Event": event}]}])
def test_misp_gives_attributes_composites_objects_and_tags(embedded, wrap):
    event = {"info": "Made up", "Tag": [{"name": "tlp:green"}], "Attribute": [
        attribute("domain|ip", "a.example|192.0.2.1"), attribute("ip-dst|port", "192.0.2.1|443", to_ids="1"),
        attribute("filename|md5", f"a|b.exe|{MD5}", Tag=[{"name": "tlp:red"}, {"name": "loader"}]),
        attribute("imphash", "0" * 31 + "a"), attribute("url", "gate.php"), attribute("AS", "64496", uuid="asn"),
        attribute("domain", "gone.example", deleted=True)], "Object": [
        {"name": "url", "uuid": "o", "Attribute": [attribute("url", "b.example/x", to_ids=True)],
         "ObjectReference": [{"referenced_uuid": "asn", "relationship_type": "hosted-by"}]}]}
    result = preview(embedded, "event.json", wrap(event))
    found = values(result)
    assert {key: (each["tlp"], each["to_ids"]) for key, each in found.items()} == {
        "a.example": ("green", False), "192.0.2.1": ("green", True), MD5: ("red", False), "AS64496": ("green", False),
        "http://b.example/x": ("green", True)}
    assert (found[MD5]["filename"], found[MD5]["tags"]) == ("a|b.exe", ["tlp:green", "tlp:red", "loader"])
    assert result["skipped"] == {"imphash": 1, "url (not valid)": 1, "domain (deleted)": 1}
    assert result["imports"][0]["relations"] == 2


def zipped():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("a.txt", "a.example")
    return archive.getvalue()


@pytest.mark.parametrize("name, content, advice", [
    ("a.pdf", b"%PDF-1.7 a.example", "pdftotext"), ("a.xlsx", zipped(), "save it as CSV"),
    ("a.csv", "a.example".encode("utf-16"), "iconv"), ("a.txt", "a.example".encode("utf-16-le"), "iconv"),
    ("a.gz", base64.b64decode("H4sIAAAAAAAAAwMAAAAAAAAAAAA="), "unpack"),
    ("a.json", b'{"dtype": "note"}', "starflow run"),
    ("a.json", b'{"type": "bundle", "objects": [', "not JSON"), ("a.eml", b"\n", "headers"),
    ("a.html", b" " * (33 << 20), "32 MiB")], ids=lambda each: each if isinstance(each, str) else "")
def test_a_file_of_no_use_gets_one_message_and_the_next_is_read(embedded, name, content, advice):
    done = embedded.cli("import", embedded.write(name, content), embedded.write("good.txt", "192.0.2.7"), expect=1)
    (error,) = re.findall("error: .*", done.stderr)
    assert name in error and advice in error
    assert [each["name"] for each in embedded.export("--dtype", "source").values()] == ["good.txt"]


@pytest.mark.skipif(not (DATA / "reports").exists(), reason="../shared/data is absent")
@pytest.mark.parametrize("name, found", [
    ("reports/danabot.adoc", {"domain": 26, "file": 2, "host": 12, "url": 5}),
    ("reports/nightscout.adoc", {"domain": 3, "file": 4, "host": 4, "url": 10}),
    ("reports/operation_texonto.adoc", {"domain": 15, "email": 11, "file": 4, "host": 11, "url": 1}),
    ("reports/rakos.adoc", {"file": 8, "url": 13}),
    ("reports/swc-candiru.adoc", {"domain": 64, "file": 3, "host": 29, "url": 4}),
    ("reports/stormbamboo.csv", {"file": 27, "host": 5}), ("reports/evilnum.sha256", {"file": 122}),
    ("stix/examples/indicator-to-campaign-relationship.json", {"host": 1}),
    ("stix/examples/indicators-for-C2-with-COA.json", {"file": 1, "host": 1}),
    ("stix/examples/infrastructure.json", {"domain": 1, "host": 1}),
    ("misp/xorist.json", {"file": 3, "url": 2}), ("misp/sednit-2017.json", {"file": 15}),
    ("misp/oceanlotus-wateringhole.json", {"domain": 70, "file": 2, "host": 47, "url": 1}),
    ("misp/qakbot-emotet-objects.json", {"file": 15, "host": 43, "url": 6}), ("misp/deleted-attribute.json", {}),
    ("mail/plain.eml", {"email": 2}), ("mail/related-quoted-printable.eml", {"email": 2, "file": 1}),
    ("mail/mixed-base64-attachments.eml", {"email": 2, "file": 5}),
    ("mail/mixed-iso-8859-2.eml", {"email": 2, "file": 5})])
def test_real_files(embedded, name, found):
    assert embedded.json("import", "--dry-run", DATA / name)["found"] == found
