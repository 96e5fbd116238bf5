"""Search: the query language, and its agreement with a plain scan."""

import random
import urllib.parse

import pytest
from harness import SANITIZED, Site, quote
from samples import MIB, note, peak_memory_to_the_end

LONG = "a-long-name-" * 5
DOCUMENTS = [
    note("m1", "message", content="The harbour lamp is lit at Café Ørsted", dataset="chat", sources=["feed-a"]),
    note("m2", "message", content="Oil for the LAMP, harbour side. See hxxps://Example[.]org/a?b=1", dataset="chat-2"),
    note("m3", "message", schema_version="0.9.0", date_added="2026-01-02T10:00:00Z", sources=[{"name": "Feed B"}],
         data={"content": "harbour", "title": "lamp 港口的灯", "tags": ["one two", "three"]}),
    note("d1", "domain", record="example.org", resolvedAddresses=["192.0.2.1"], dateAdded=1767225600),
    note("d2", "domain", record="WWW.example.org."),
    note("d3", "domain", record="my-example.org"),
    note("d4", "domain", record="bücher.example"),
    note("h1", "host", ip="192.0.2.1", ports=[{"port": 22}, {"port": 443}], score=0.5, open=True),
    note("h2", "host", ip="192.0.2.10", ports=[{"port": 8443}], score=5),
    note("h3", "host", ip="192.0.3.1", score=-5, first_seen="long ago"),
    note("h4", "host", ip="2001:DB8:0:0::1"),
    note("n1", "network", asn=64496),
    note("e1", "email", user="Info", domain="example.org"),
    note("f1", "file", content_hash="D41D8CD98F00B204E9800998ECF8427E", name="evil_loader.exe",
         sha256="A" * 64, path=r"C:\Users\Public\evil_loader.exe", **{LONG: {LONG: {"n": [2, 2]}}}),
    note("r1", "relation", source="d1", target="h1", predicate="resolves-to"),
]
EVERYTHING = " ".join(document["_id"] for document in DOCUMENTS)
QUERIES = {
    "lamp": "m1 m2 m3", "HARBOUR lamp": "m1 m2 m3", '"harbour lamp"': "m1", "“harbour lamp”": "m1",
    "content:lamp": "m1 m2", "data.content:harbour": "m1 m2 m3", "content: (oil OR lit)": "m1 m2",
    "cafe orsted": "m1", "CAFÉ": "m1", "港口": "m3", "口港": "", 'tags:"two three"': "", 'tags:"one two"': "m3",
    "harb*": "m1 m2 m3", "title:*amp": "m3", "*arbou*": "m1 m2 m3", "content:*am*": "m1 m2", "*.exe": "f1",
    "loader": "f1", "lamp AND NOT oil": "m1 m3", "lamp -oil -lit": "m3", "oil OR lit AND cafe": "m1 m2",
    "(oil || lit) && side": "m2", "NOT (dtype:host OR dtype:domain OR lamp)": "n1 e1 f1 r1", "lamp and oil": "",
    "*": EVERYTHING, "*:*": EVERYTHING, "score:*": "h1 h2 h3", "_id:h1": "h1", "open:true": "h1",
    "example.org": "d1 e1 m2", "EXAMPLE[.]org": "d1 e1 m2", "example(dot)org": "d1 e1 m2",
    "(example(.)org)": "d1 e1 m2", "example\\.org": "d1 e1 m2", "example.org:443": "d1 e1 m2",
    "domain:example.org": "d1 e1", "record:example.org": "d1", "*.example.org": "d2", "*[.]example[.]org": "d2",
    "*example.org": "d1 d2 d3 e1 m2", "xn--bcher-kva.example": "d4", "BÜCHER.example": "d4",
    "https://example.org/a?b=1": "m2", "hxxps[:]//example[.]org/a?b=1": "m2", "example.org/a": "m2",
    "url:https://example.org/*": "", "https://example.org/*": "m2", "info[at]example.org": "e1", "*@example.org": "e1",
    "192.0.2.1": "d1 h1", "ip:192[.]0[.]2[.]1": "h1", "ip:192.0.2.0/24": "h1 h2", "ip:192.0.2.*": "h1 h2",
    "ip:[192.0.2.2 TO 192.0.3.1]": "h2 h3", "ip:>192.0.2.10": "h3", "resolvedAddresses:192.0.0.0/16": "d1",
    "2001:db8::1": "h4", "[2001:db8::1]": "h4", "ip:2001:db8::/32": "h4", "AS64496": "n1", "asn:64496": "n1",
    "md5:d41d8cd98f00b204e9800998ecf8427e": "f1", "ports.port:443": "h1", "ports.port:>443": "h2",
    "ports.port:>=443": "h1 h2", "ports.port:[23 TO 442]": "", "ports.port:{22 TO 8443}": "h1", "score:5": "h2",
    "score:5.0": "h2", "score:-5": "h3", "score:[* TO 0.5]": "h1 h3", "score:<0 OR lit": "h3 m1",
    "dtype:host NOT score:>0": "h3 h4", "dateAdded:2026-01-01": "d1",
    "date_added:[2026-01-01 TO 2026-01-02]": "d1 m3",
    "date_added:>2026-01-02": "", "date_added:>2026-01-02T09:00": "m3", "first_seen:<2026-01-01": "",
    "last_seen:>2026-01-01": EVERYTHING, "data.first_seen:ago": "h3", "dataset:chat": "m1", "dataset:chat*": "m1 m2",
    "chat": "", "source:feed-a": "m1", 'source:"feed b"': "m3", "source:feed": "", "target:h1": "r1",
    "predicate:resolves-to": "r1", "d1": "d1", "nothing:here": "", "(" * 30 + "lit" + ")" * 30: "m1",
    r"C:\Users\Public": "f1", r'"C:\Users\Public\evil_loader.exe"': "f1", "port:443": "h1", "asn:AS64496": "n1",
    "www [.] example [.] org": "d2", "www dot example dot org": "d2", "lit at café": "m1", "example.org,": "d1 e1 m2",
    "oil - lamp & side": "m2", "_exists_:score": "h1 h2 h3", "dtype:email,file": "e1 f1",
    "resolved_addresses:192.0.2.1": "d1", "file:" + "a" * 64: "f1", f"{LONG}.{LONG}.n:>1": "f1",
    "(oil OR (lamp AND " * 15 + "lit" + "))" * 15: "m1 m2",
}


def found(server, query, **filters):
    return [document["_id"] for document in server.list("/documents", q=query, **filters)]


@pytest.fixture
def quiet(site):
    site.config["actors"] = {name: {"enabled": False} for name in ("url-extractor", "domain-enricher")}
    return site


def test_each_query_finds_its_documents(quiet):
    server = quiet.serve()
    assert server.post("/documents/bulk", DOCUMENTS)["failed"] == 0
    assert {query: sorted(found(server, query)) for query in QUERIES} == {
        query: sorted(ids.split()) for query, ids in QUERIES.items()}
    assert found(server, "lamp", dataset="chat") == ["m1"] and found(server, "lamp", dataset="CHAT") == []
    assert sorted(found(server, "example.org", dtype="email,domain")) == ["d1", "e1"]
    assert server.get("/documents/count?q=lamp") == {"count": 3}


def test_the_command_gives_a_table_json_or_a_count(quiet):
    quiet.run(DOCUMENTS)
    first = quiet.cli("search", "example[.]org", "dtype:domain")
    assert first.stdout.split() == ["DTYPE", "VALUE", "ID", "domain", "example.org", "d1"]
    assert "building the search index" in first.stderr
    assert quiet.cli("search", "lamp", "--count").stderr == ""
    assert quiet.cli("search", "lamp", "--count").stdout == "3\n"
    (entry,) = quiet.json("search", "lamp", "--dataset", "chat")
    assert entry["id"] == "m1" and entry["document"]["content"].startswith("The harbour")
    assert len(quiet.json("search", "*", "--limit", 4)) == 4 and quiet.json("search", "absent") == []
    assert set(quiet.export("--query", "ip:192.0.2.0/24")) == {"h1", "h2"}


@pytest.mark.parametrize("query, place, cause", [
    ("lamp AND", 9, "missing"), ("", 1, "missing"), ("OR lamp", 1, "before it"), ("a (b OR c", 3, "never closed"),
    ("a b)", 4, "closes no bracket"), ('é "b c', 3, "quote is never closed"), ("port:", 6, "needs a value"),
    ("ha*our", 3, "start or the end"), ("port:[1 5]", 9, "TO"), ("port:[1 TO 5", 6, "never closed"),
    ("port:>many", 6, "no number"), ("first_seen:2026-13-01", 12, "no number"), ("a [1 TO 5]", 3, "needs a field"),
    ("???", 1, "no letter"), ("har?our", 4, "no wildcard"), ("lamp~2", 5, "not supported"),
    ('"a b"~2', 6, "not supported"), ("()", 2, "missing"), ("(" * 99 + "a" + ")" * 99, 33, "nested"),
    ("a " * 1001, 2001, "more than 1000"), ("dtype:>3", 7, "no range"), ("port:>", 7, "missing")],
    ids=lambda value: str(value)[:20])
def test_a_bad_query_is_told_where(tmp_path, query, place, cause):
    message = Site(tmp_path).cli("search", query, expect=2).stderr
    assert f"character {place}" in message and cause in message
    assert place > 60 or " " * (place - 1) + "^" in message.split("\n")


def test_a_bad_query_is_a_400_and_exports_nothing(embedded):
    server = embedded.serve()
    for path in "/documents", "/export", "/search":
        reply = server.request("GET", f"{path}?q={quote('a AND')}")
        assert (reply.status, reply.json["code"]) == (400, "bad_query") and "character 6" in reply.json["msg"]
    assert embedded.cli("export", "--format", "dot", "--query", "(", expect=2).stdout == ""
    assert server.request("GET", "/documents?q=a&after=x").status == 422


WORDS = ["alpha", "alpine", "beta", "betray", "gamma", "comma", "delta", "stray"]


def random_document(dice, number):
    def words():
        return " ".join(dice.choices(WORDS, k=dice.randint(1, 4)))
    return note(f"n{number}", dice.choice(["note", "memo"]), title=words(), body=words(), size=dice.randint(-20, 20),
                ip=f"10.0.{dice.randint(0, 3)}.{dice.randint(0, 255)}")


def random_query(dice, depth):
    """Its text, and what it means for one document."""
    if depth > 0 and dice.random() < 0.75:
        (left, is_left), (right, is_right) = random_query(dice, depth - 1), random_query(dice, depth - 1)
        return dice.choice([(f"({left} {right})", lambda d: is_left(d) and is_right(d)),
                            (f"({left} OR {right})", lambda d: is_left(d) or is_right(d)),
                            (f"({left} AND NOT {right})", lambda d: is_left(d) and not is_right(d)),
                            (f"(NOT {left})", lambda d: not is_left(d))])
    prefix, fields = dice.choice([("", ["title", "body"]), ("title:", ["title"]), ("body:", ["body"])])
    word, other, low, block = *dice.sample(WORDS, 2), dice.randint(-22, 22), dice.randint(0, 3)

    def holding(part):
        return lambda d: any(part in f" {d[field]} " for field in fields)
    return dice.choice([
        (prefix + word.upper(), holding(f" {word} ")), (f'{prefix}"{word} {other}"', holding(f" {word} {other} ")),
        (f"{prefix}{word[:3]}*", holding(f" {word[:3]}")), (f"{prefix}*{word[-3:]}", holding(f"{word[-3:]} ")),
        (f"{prefix}*{word[1:4]}*", holding(word[1:4])), ("dtype:memo", lambda d: d["dtype"] == "memo"),
        (f"size:>{low}", lambda d: d["size"] > low), (f"size:{low}", lambda d: d["size"] == low),
        (f"size:[{low} TO {low + 9}]", lambda d: low <= d["size"] <= low + 9),
        (f"ip:10.0.{block}.0/24", lambda d: d["ip"].startswith(f"10.0.{block}."))])


# The larger store passes the sizes at which the search changes its method.
@pytest.mark.parametrize("count, queries", [(150, 60), (12_000, 25)])
def test_search_agrees_with_a_plain_scan_as_documents_change(embedded, count, queries):
    dice = random.Random(count)
    stored = {f"n{number}": random_document(dice, number) for number in range(count)}
    server = embedded.serve()
    server.post("/documents/bulk", list(stored.values()))
    for _ in range(queries):
        changed, deleted = dice.sample(sorted(stored), 2)
        stored[changed] = server.call("PATCH", f"/document/{changed}", random_document(dice, changed[1:]))
        server.call("DELETE", f"/document/{stored.pop(deleted)['_id']}")
        query, matches = random_query(dice, 3)
        expected = sorted(identifier for identifier, document in stored.items() if matches(document))
        assert server.get("/documents/count?" + urllib.parse.urlencode({"q": query})) == {"count": len(expected)}, query
        if len(expected) < 2000:
            assert sorted(found(server, query, limit=dice.choice([30, 1000]))) == expected, query
    assert sorted(found(server, "size:*")) == sorted(stored)


@pytest.mark.skipif(SANITIZED, reason="sanitizers distort memory use")
@pytest.mark.parametrize("shape", ["numbers", "words", "keys"])
def test_a_huge_document_is_indexed_in_bounded_memory(embedded, shape):
    value = {"numbers": [0, 1] * 600_000, "words": " ".join(f"w{number:x}" for number in range(500_000)),
             "keys": {f"k{number:x}": 1 for number in range(300_000)}}[shape]
    embedded.run([note("huge", title="lamp", **{LONG * 3: value})])
    searching = embedded.start("search", "lamp", "--count")
    assert peak_memory_to_the_end(searching) < 200 * MIB
    assert "\n1\n" in searching.log and "only by its first 100000 different" in searching.log
