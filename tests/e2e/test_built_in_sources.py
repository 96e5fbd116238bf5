"""rdap, geoip, tls-certificate, reverse-dns, parent-domain, known-benign and webhook."""

import hashlib
import ipaddress
import json
import re
import ssl
import subprocess

import pytest
from loopback import DnsServer, WebServer
from sources import DATA, KEY, events, letters, links, needs_data, point_at, recipe, reply


def enable(site, name, options=(), **settings):
    site.config["actors"][name] = {"enabled": True, "options": dict(options), **settings}


def entity(role, *inner, **card):
    return {"roles": [role], "entities": inner,
            "vcardArray": ["vcard", [[name, {}, "text", value] for name, value in card.items()]]}


def test_rdap_finds_the_registry_and_asks_once_for_a_registered_domain(site, web, other):
    web.pages = {
        "/dns.json": reply({"services": [[["uk"], [f"{web.url}/wrong/"]], [["co.uk"], [f"{web.url}/uk"]]]}),
        "/ipv4.json": reply({"services": [[["192.0.2.0/24"], [f"{web.url}/v4/"]], [["192.0.0.0/8"], [web.url]]]}),
        "/asn.json": reply({"services": [[["1-9", "64496"], [f"{web.url}/as/"]]]}),
        "/uk/domain/example.co.uk": reply({
            "nameservers": [{"ldhName": "NS.Example.NET."}, {}], "events": [
                {"eventAction": "registration", "eventDate": "2020-01-01T01:00:00+02:00"}],
            "entities": [7, entity("registrant", fn=""),
                         entity("registrar", entity("abuse", email="abuse@example.net"), fn="Example Registrar")]}),
        "/v4/ip/192.0.2.1": (301, "", {"Location": f"{other.url}/ip/192.0.2.1"})}
    other.otherwise = reply({"startAddress": "192.0.2.0", "endAddress": "192.0.2.127", "name": "TEST-NET"})
    enable(site, "rdap", {"bootstrap_url": web.url, "allow_private": True})
    site.cli("add", "example.co.uk", "a.example.co.uk", "b.example.co.uk", "192.0.2.1", "AS64496", "example.test")
    stored = site.export()
    assert stored["domain:default:example.co.uk"]["rdap"] == {
        "registrar": "Example Registrar", "abuse_email": "abuse@example.net", "registered": "2019-12-31T23:00:00Z",
        "nameservers": ["ns.example.net"]}
    assert links(stored) == {
        ("example.co.uk", "has-ns", "ns.example.net"), ("example.co.uk", "has-subdomain", "a.example.co.uk"),
        ("example.co.uk", "has-subdomain", "b.example.co.uk"), ("192.0.2.1", "member-of", "192.0.2.0/25")}
    assert stored["network:default:192.0.2.0/25"]["rdap"]["name"] == "TEST-NET"
    assert sorted(web.paths()) == sorted([*web.pages, "/as/autnum/64496"])
    assert other.requests[0].headers["Accept"].startswith("application/rdap+json")
    assert sorted(events(site, "no-record")) == [
        "its registry has no record of it", "the bootstrap files name no registry for it"]


@needs_data
@pytest.mark.parametrize("value, file, registry, fields", [
    ("www.google.com", "domain-google.com", "rdap.verisign.com/com/v1/domain/google.com",
     {"registrar": "MarkMonitor Inc.", "registered": "1997-09-15T04:00:00Z",
      "abuse_email": "abusecomplaints@markmonitor.com"}),
    ("example.cz", "domain-example.cz", "rdap.nic.cz/domain/example.cz", {"registrar": "REG-INTERNET-CZ"}),
    ("norway.no", "domain-norway.no", "rdap.norid.no/domain/norway.no", {"handle": "NOR34044D-NORID"}),
    ("microsoft.click", "domain-microsoft.click", "/domain/microsoft.click", {"registrar": "MarkMonitor Inc."}),
    ("1.1.1.1", "ip-1.1.1.1", "rdap.apnic.net/ip/1.1.1.1", {"network": "1.1.1.0/24", "country": "AU"}),
    ("130.59.0.0/16", "ip-130.59.0.0", "/ip/130.59.0.0/16", {"network": "130.59.0.0/16"}),
    ("2001:4860::1", "ip-2001-4860", "rdap.arin.net/registry/ip/2001:4860::1", {"network": "2001:4860::/32"}),
    ("AS13335", "autnum-13335", "rdap.arin.net/registry/autnum/13335", {"abuse_email": "abuse@cloudflare.com"})])
def test_rdap_with_recorded_files(embedded, web, value, file, registry, fields):
    for name in ("dns", "ipv4", "ipv6", "asn"):
        text = (DATA / "rdap" / "bootstrap" / f"{name}.json").read_text()
        embedded.write(f"{name}.json", re.sub("https?://", f"{web.url}/", text))
    web.otherwise = (200, (DATA / "rdap" / f"{file}.json").read_text())
    enable(embedded, "rdap", {"bootstrap": ".", "allow_private": True})
    embedded.cli("add", value)
    assert len(web.requests) == 1 and web.paths()[0].endswith(registry)
    (document,) = (d for key, d in embedded.export().items() if key.endswith(":" + value.removeprefix("www.")))
    assert {name: document["rdap"].get(name) for name in fields} == fields


@needs_data
def test_geoip(embedded):
    enable(embedded, "geoip", {"databases": [str(DATA / "maxmind" / f"GeoLite2-{kind}-Test.mmdb")
                                             for kind in ("ASN", "City")]})
    embedded.cli("add", "89.160.20.112", "2001:218::1", "192.0.2.1")
    stored = embedded.export()
    place = stored["host:default:89.160.20.112"]["geoip"]
    assert (place["asn"], place["country"], place["city"], place["latitude"]) == (29518, "SE", "Linköping", 58.4167)
    assert stored["network:default:AS29518"]["geoip"] == {"organization": "Bredband2 AB"}
    assert links(stored) == {("89.160.20.112", "belongs-to-asn", "AS29518")}
    assert [key for key, d in stored.items() if d["dtype"] == "host" and "geoip" not in d] == ["host:default:192.0.2.1"]


@pytest.mark.parametrize("name, options, cause", [
    ("geoip", {}, "GeoLite2-ASN.mmdb"), ("geoip", {"databases": ["absent.mmdb"]}, "No such file"),
    ("geoip", {"databases": ["starflow.toml"]}, "no MMDB file"), ("known-benign", {}, "MISP warning lists"),
    ("known-benign", {"lists": ["starflow.toml"]}, "is no warning list"), ("webhook", {}, '"url"'),
    ("webhook", {"url": "http://user:word@127.0.0.1/"}, "no user or password"),
    ("rdap", {"bootstrap": "absent"}, "dns.json"), ("crtsh", {"proxy": "127.0.0.1:1"}, "socks5h://")])
def test_wrong_options_stop_the_start(embedded, name, options, cause):
    enable(embedded, name, options)
    assert cause in embedded.cli("run", "-", expect=2).stderr


@pytest.fixture
def secure(embedded):
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-keyout", "own.key", "-out", "own.pem", "-days", "2", "-subj", "/O=Example/CN=example.org",
                    "-set_serial", "4660", "-addext", "subjectAltName=DNS:*.Example.org,DNS:b.test,IP:127.0.0.1"],
                   cwd=embedded.folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(embedded.folder / "own.pem", embedded.folder / "own.key")
    with WebServer(tls=context) as server:
        yield server


def test_tls_certificate(embedded, secure, web):
    enable(embedded, "tls-certificate", {"allow_private": True, "port": secure.port})
    embedded.cli("add", "127.0.0.1")
    stored = embedded.export()
    fingerprint = hashlib.sha256(ssl.PEM_cert_to_DER_cert((embedded.folder / "own.pem").read_text())).hexdigest()
    certificate = stored[f"certificate:default:{fingerprint}"]
    assert (certificate["issuer"], certificate["serial"]) == ("CN=example.org,O=Example", "1234")
    assert certificate["names"] == ["*.Example.org", "b.test", "127.0.0.1"]
    assert "2020" < certificate["not_before"] < certificate["not_after"]
    assert links(stored) == {("127.0.0.1", "has-certificate", fingerprint), ("127.0.0.1", "related-to", "b.test"),
                             ("127.0.0.1", "related-to", "example.org")}
    assert not secure.requests

    embedded.config["actors"]["tls-certificate"]["timeout"] = 1
    embedded.cli("run", "--actor", "tls-certificate", f"127.0.0.1:{web.port}")
    enable(embedded, "tls-certificate", {"port": secure.port})
    embedded.cli("run", "--actor", "tls-certificate", "127.0.0.1")
    causes = events(embedded, "no-certificate")
    assert len(causes) == 2 and sum("private address" in cause for cause in causes) == 1


def test_a_recipe_verifies_the_certificate_of_its_service(embedded, secure):
    secure.otherwise = reply({"found": "192.0.2.1"})
    recipe(embedded, secure)
    embedded.cli("add", "a.test", expect=1)
    assert "certificate" in letters(embedded)[0] and not secure.requests
    recipe(embedded, secure, options={"ca_file": "own.pem"})
    assert embedded.json("add", "b.test")["derived"] == 1


def test_reverse_dns(embedded):
    with DnsServer() as dns:
        dns.zone = {"1.2.0.192.in-addr.arpa": {"CNAME": ["1.small.example.net"]},
                    "1.small.example.net": {"PTR": ["A.example.org", "http://b.example.org/"]},
                    ipaddress.ip_address("2001:db8::a1").reverse_pointer: {"PTR": ["six.example.org"]}}
        enable(embedded, "reverse-dns", {"servers": [dns.address]})
        embedded.cli("add", "192.0.2.1", "192.0.2.2", "2001:db8::a1")
    assert links(embedded.export()) == {("192.0.2.1", "ptr-to", "a.example.org"),
                                        ("2001:db8::a1", "ptr-to", "six.example.org")}
    assert len(events(embedded, "unusable-record")) == 1


def test_parent_domain(embedded):
    enable(embedded, "parent-domain")
    embedded.cli("add", "a.b.example.co.uk", "example.org", "www.made-up.github.io", "x.example.test")
    assert links(embedded.export()) == {("example.co.uk", "has-subdomain", "a.b.example.co.uk"),
                                        ("made-up.github.io", "has-subdomain", "www.made-up.github.io"),
                                        ("example.test", "has-subdomain", "x.example.test")}


def marks(site):
    return {key.split(":", 2)[2]: d["known_benign"] for key, d in site.export().items() if "known_benign" in d}


def test_known_benign_keeps_a_trace_out_of_what_is_listed(site):
    (site.folder / "lists" / "cdn").mkdir(parents=True)
    site.write("lists/schema.json", "{}")
    site.write("lists/cdn/list.json", "\ufeff" + json.dumps({
        "name": "CDN", "type": "cidr", "list": {"192.0.2.0/25": "", "192.0.2.8/30": "", "2001:db8::1": ""}}))
    enable(site, "known-benign", {"lists": ["lists"], "keep_off": True})
    site.actor("resolve", 'say(found="192.0.2.100 192.0.2.200")', on=["new.domain"])
    site.actor("scan", on=["new.host"])
    assert site.json("add", "example.org", "example.net")["stops"] == {"known-benign": 2}
    assert marks(site) == {"192.0.2.100": ["CDN"]}
    assert [call["input"]["ip"] for call in site.calls("scan")] == ["192.0.2.200"]
    assert site.json("run", "--actor", "scan", "192.0.2.100")["stops"] == {}

    enable(site, "known-benign", {"lists": ["lists"]})
    assert site.json("add", "http://example.org/")["stops"] == {}
    assert [call["input"].get("ip") for call in site.calls("scan")] == ["192.0.2.200", None, "192.0.2.100"]


@needs_data
def test_known_benign_with_real_lists(embedded):
    enable(embedded, "known-benign", {"lists": [str(DATA / "warninglists")]})
    embedded.config["actors"]["domain-enricher"] = {"enabled": False}
    listed = {"103.21.244.9": "Cloudflare", "103.21.244.0/24": "Cloudflare", "a.b.aadrm.com": "microsoft",
              "https://go.1url.com/x": "Shorteners", "http://example.org/?via=anlyz.io": "malware analysis",
              "abuse@example.org": "contact", hashlib.md5(b"").hexdigest(): "empty"}
    embedded.cli("add", *listed, "103.21.240.0/20", "notaadrm.com", "a1url.com", "a@1url.com", "a.abuse@example.org")
    found = marks(embedded)
    assert found.keys() == listed.keys()
    assert all(word in found[value][0] for value, word in listed.items())


def test_webhook_posts_each_document_with_one_key_for_all_its_attempts(site, web):
    answers = [(204, ""), (429, "", {"Retry-After": "1"}), (500, "")]
    web.pages["/hook?token=1"] = lambda request: answers.pop()
    enable(site, "webhook", {"url": f"{web.url}/hook?token=1", "allow_private": True}, on=["new.domain"])
    site.cli("add", "example.org", "192.0.2.1", env={"STARFLOW_KEY_WEBHOOK": KEY})
    assert [json.loads(request.body)["record"] for request in web.requests] == ["example.org"] * 3
    (sent,) = {(request.headers["Idempotency-Key"], request.headers["Authorization"]) for request in web.requests}
    assert sent[0] and sent[1] == f"Bearer {KEY}"

    web.pages["/hook?token=1"] = (302, "", {"Location": "/elsewhere"})
    site.cli("add", "example.net", expect=1)
    assert "status 302" in letters(site)[0] and web.requests[-1].headers["Idempotency-Key"] != sent[0]


def test_a_quota_counts_the_steps_of_an_actor_that_is_no_recipe(embedded, web):
    web.pages["/domain/example.org"] = (302, "", {"Location": "/moved"})
    web.pages["/moved"] = reply({"handle": "H"})
    point_at(embedded, web, "rdap", quota="1/month")
    embedded.cli("add", "example.org")
    assert embedded.export()["domain:default:example.org"]["rdap"] == {"handle": "H"}
