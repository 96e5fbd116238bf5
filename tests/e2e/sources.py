"""What the tests of recipes and of the other actors on the web share."""

import json
import textwrap
import urllib.parse

import pytest
from harness import ROOT, eventually

DATA = ROOT.parent / "shared" / "data"
KEY = "made-up/key+0123456789"
needs_data = pytest.mark.skipif(not (DATA / "replies").exists(), reason="../shared/data is absent")

LOOKUP = """
    contacts = "third-party"
    takes = ["domain"]
    get = "/look/{value}"
    indicators = [{ to = "found", predicate = "related-to" }]
"""


def reply(content, status=200, **headers):
    return status, json.dumps(content), {name.replace("_", "-"): value for name, value in headers.items()}


def query_of(request):
    return dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(request.path).query))


def point_at(site, web, name, options=(), **settings):
    """Enables an actor, with the local server as its service."""
    site.config["actors"][name] = {
        "enabled": True, "options": {"base_url": web.url, "allow_private": True, **dict(options)}, **settings}


def recipe(site, web, text=LOOKUP, name="svc", **settings):
    point_at(site, web, name, recipe=site.write(f"{name}.toml", textwrap.dedent(text)), **settings)


def names(count):
    return [f"n{number}.example.org" for number in range(count)]


def links(stored, *predicates):
    """The relations among exported documents, by the keys of their ends, but for "derived-from"."""
    return {(d["source"].split(":", 2)[-1], d["predicate"], d["target"].split(":", 2)[-1]) for d in stored.values()
            if d["dtype"] == "relation" and (d["predicate"] in predicates or
                                             not predicates and d["predicate"] != "derived-from")}


def events(site, kind):
    return [event["details"] for event in site.json("events") if event["eventType"] == kind]


def letters(site):
    return [letter["message"] for letter in site.json("dead-letters")]


def described(site, name):
    (actor,) = (actor for actor in site.json("actors") if actor["name"] == name)
    return actor


def away_from_the_hour(clock, seconds=120):
    """What waits for the next hour must be more than a minute away."""
    eventually(lambda: clock() % 3600 < 3600 - seconds, timeout=seconds + 10)
