"""The real RabbitMQ and CouchDB that `scripts/services env` names."""

import base64
import json
import os
import urllib.error
import urllib.parse
import urllib.request
import uuid

import pika
from harness import PATIENCE, Site, eventually

BROKER_URL = os.environ.get("STARFLOW_TEST_AMQP_URL", "")
# Queue names are fixed, so tests can run side by side only where each pytest-xdist worker has a virtual host.
OWN_HOST = os.environ.get("PYTEST_XDIST_WORKER") in os.environ.get("STARFLOW_TEST_VIRTUAL_HOSTS", "").split()
AMQP_URL = f"{BROKER_URL}/{os.environ['PYTEST_XDIST_WORKER']}" if OWN_HOST else BROKER_URL
COUCHDB_URL = os.environ.get("STARFLOW_TEST_COUCHDB_URL", "")

SERVER_QUEUES = ["documents.ingest", "documents.updates.ingest", "documents.targets", "events",
                 "starflow.announcements", "starflow.dead-letters", "starflow.hand-off"]
BUILT_IN_ACTORS = ["url-extractor", "domain-enricher", "dns-resolver", "username-candidates", "account-verifier",
                   "graph-pivot"]


def couch(method, path, body=None, url=COUCHDB_URL):
    """CouchDB's JSON answer, whatever its status."""
    parts = urllib.parse.urlsplit(url)
    credentials = urllib.parse.unquote(f"{parts.username}:{parts.password}").encode()
    request = urllib.request.Request(
        f"{parts.scheme}://{parts.hostname}:{parts.port}{path}", method=method,
        data=None if body is None else json.dumps(body).encode(),
        headers={"Content-Type": "application/json", "Authorization": b"Basic " + base64.b64encode(credentials)})
    try:
        return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, None, PATIENCE))
    except urllib.error.HTTPError as error:
        return json.load(error)


class DistributedSite(Site):
    """Has databases of its own. Only one such site uses a virtual host at a time."""

    def __init__(self, folder, amqp_url=AMQP_URL, couchdb_url=COUCHDB_URL):
        self.amqp_url, self.couchdb_url = amqp_url, couchdb_url
        self.database = f"test-{uuid.uuid4().hex}"
        store = ["--couchdb", couchdb_url, "--database", self.database] if couchdb_url else []
        super().__init__(folder, ["--amqp", amqp_url, *store])
        # Those to delete at the end, beside the server's own.
        self.queues = set()
        self._delete_queues()

    def connect(self):
        """A pika connection, as an outside program would make it."""
        return pika.BlockingConnection(pika.URLParameters(self.amqp_url))

    def command(self, *arguments):
        self.queues.update(f"starflow.steps.{name}" for name in self.config.get("actors", {}))
        return super().command(*arguments)

    def _delete_queues(self):
        def attempt():
            try:
                with self.connect() as connection:
                    channel = connection.channel()
                    for queue in {*SERVER_QUEUES, *self.queues, *(f"starflow.steps.{a}" for a in BUILT_IN_ACTORS)}:
                        channel.queue_delete(queue)
                return True
            except pika.exceptions.AMQPConnectionError:
                return False
        eventually(attempt, "the broker")

    def close(self):
        try:
            super().close()
        finally:
            self._delete_queues()
            for suffix in ("", "-event-source", "-starflow") if self.couchdb_url else ():
                couch("DELETE", f"/{self.database}{suffix}", url=self.couchdb_url)
