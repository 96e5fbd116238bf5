"""Fixtures: `site` runs a test on both back ends; `embedded` and `distributed` on one.

STARFLOW_BINARY names the program, and `scripts/services env` the services. `-m "not services"` leaves out the
tests that need them.
"""

import os

import pytest
from harness import Site
from loopback import WebServer
from outsider import Outsider
from services import AMQP_URL, COUCHDB_URL, OWN_HOST, DistributedSite

# What the sanitizers run: the files and tests that reach the threads and parsers that no C++ test does.
SANITIZED_ON_BOTH = {"test_main_job", "test_workers_derive_what_the_server_would",
                     "test_sigterm_stops_intake_and_parks_a_step_that_does_not_end"}
SANITIZED_ON_EMBEDDED = {"test_cancel_and_continue", "test_dns_resolver", "test_http_documents", "test_process_actors",
                         "test_sharing", "test_import", "test_search", "test_walks", "test_starintel_reads",
                         "test_actors_that_read", "test_recipes", "test_built_in_sources",
                         "test_rerun", "test_keys", "test_datasets", "test_change_reports"}


def is_second_back_end(item):
    return hasattr(item, "callspec") and item.callspec.params.get("site") == "distributed"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    # A test takes six times as long on the services. So of those for both back ends, each file's first stands for it.
    firsts = {}
    for item in items:
        names = {item.module.__name__, item.originalname}
        if names & SANITIZED_ON_BOTH or (names & SANITIZED_ON_EMBEDDED and not item.get_closest_marker("services")):
            item.add_marker("sanitized")
        if is_second_back_end(item) and firsts.setdefault(item.module, item) is not item \
                and not names & SANITIZED_ON_BOTH:
            item.add_marker("thorough")
        if item.get_closest_marker("services") and not (OWN_HOST or item.get_closest_marker("xdist_group")):
            item.add_marker(pytest.mark.xdist_group("services"))


def skip_or_fail(reason):
    """For what cannot be had on this machine. In CI everything must be."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def make_site(kind, folder):
    if kind == "embedded":
        return Site(folder)
    if not (AMQP_URL and COUCHDB_URL):
        skip_or_fail("RabbitMQ and CouchDB are not both running; see scripts/services")
    return DistributedSite(folder)


def site_fixture(*kinds):
    params = [pytest.param(kind, marks=pytest.mark.services if kind == "distributed" else ()) for kind in kinds]

    @pytest.fixture(params=params)
    def fixture(request, tmp_path):
        made = make_site(request.param, tmp_path)
        yield made
        made.close()
    return fixture


site = site_fixture("embedded", "distributed")
embedded = site_fixture("embedded")
distributed = site_fixture("distributed")


@pytest.fixture
def outsider(distributed):
    made = Outsider(distributed)
    yield made
    made.disconnect()


@pytest.fixture
def web():
    with WebServer() as server:
        yield server


@pytest.fixture
def other():
    """A web server at another origin."""
    with WebServer("127.0.0.2") as server:
        yield server


@pytest.fixture(scope="session")
def chromium():
    from browser import CHROMIUM, DRIVER, Browser  # Only the console's tests need Selenium.
    if not (CHROMIUM and DRIVER):
        skip_or_fail("chromium and chromedriver are not both on PATH")
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(chromium):
    """Name it after the site, so that it leaves before the servers end."""
    yield chromium
    print(chromium.text()[:3000])
    chromium.leave()
