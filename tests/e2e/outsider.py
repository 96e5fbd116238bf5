"""The other side of the broker: producers and subscribers that know only the message contract."""

import json
from collections import namedtuple

import pika
from harness import eventually, lineage

Heard = namedtuple("Heard", "key properties body json")


def notes(count, stem="note"):
    return [{"_id": f"{stem}-{n}", "dtype": "note", "n": n} for n in range(count)]


def child_of(parent, actor, **fields):
    """What a well-behaved external actor makes of a document that has lineage."""
    before = lineage(parent)
    after = dict(before, parent_id=parent["_id"], actor_path=[*before["actor_path"], actor],
                 depth=before["depth"] + 1, hop=before["hop"] + 1)
    return dict(fields, extensions={"star_server": after})


def stored(server, identifier):
    return eventually(lambda: server.document(identifier), identifier)


def dead_letters(server, count):
    """All of them, once there are that many."""
    letters = eventually(lambda: len(found := server.list("/dead-letters")) >= count and found, "dead letters")
    assert len(letters) == count, letters
    return letters


def revision(document):
    return int(document["_rev"].split("-")[0])


class Outsider:
    """A pika client that connects again after an outage. Its queues are durable, and go with the site."""

    def __init__(self, site):
        self.site = site
        self._channel = None
        self._heard = {}
        self._fences = 0

    @property
    def channel(self):
        if self._channel is None or not self._channel.is_open:
            self.disconnect()
            self._channel = self.site.connect().channel()
            self._channel.tx_select()
        return self._channel

    def disconnect(self):
        channel, self._channel = self._channel, None
        if channel is not None and channel.connection.is_open:
            channel.connection.close()

    def publish(self, key, *bodies, exchange="documents", **properties):
        """Returns when the broker has them all. Bytes go as they are."""
        for body in bodies:
            self.channel.basic_publish(exchange, key, body if isinstance(body, bytes) else json.dumps(body),
                                       pika.BasicProperties(delivery_mode=2, **properties))
        self.channel.tx_commit()

    def ingest(self, *documents):
        self.publish(f"documents.ingest.{documents[0]['dtype']}", *documents)

    def listen(self, queue, *patterns, exchange="documents", arguments=None):
        self.site.queues.add(queue)
        self.channel.exchange_declare(exchange, "topic", durable=True)
        self.channel.queue_declare(queue, durable=True, arguments=arguments)
        for pattern in patterns:
            self.channel.queue_bind(queue, exchange, pattern)

    def act_as(self, actor):
        """Declares an external actor's queue of targets, and returns its name."""
        self.listen(f"actors.{actor}.targets", f"actors.{actor}.new.target")
        return f"actors.{actor}.targets"

    def heard(self, queue, count=0):
        """All that the queue has had so far, once that is at least `count`."""
        heard = self._heard.setdefault(queue, [])

        def drain():
            while (got := self.channel.basic_get(queue, auto_ack=True))[0]:
                heard.append(Heard(got[0].routing_key, got[1], got[2], json.loads(got[2])))
            return len(heard) >= count
        eventually(drain, f"{count} messages on {queue}")
        return list(heard)

    def state(self, queue):
        """With message_count and consumer_count; None if it is missing."""
        try:
            return self.channel.queue_declare(queue, passive=True).method
        except pika.exceptions.ChannelClosedByBroker:
            return None

    def await_consumers(self, queue, count=1):
        eventually(lambda: (state := self.state(queue)) and state.consumer_count == count, f"consumers of {queue}")

    def fence(self, server):
        """Returns when the server has dealt with all that is on the queue of updates, which keeps its order."""
        self._fences += 1
        self.publish("documents.updated.fence", {"_id": f"fence-{self._fences}", "dtype": "fence"})
        stored(server, f"fence-{self._fences}")

    def worker(self, actor, *arguments):
        """Starts `starflow worker`, and waits until it consumes."""
        process = self.site.start("worker", "--actor", actor, *arguments)
        process.queues = process.wait_for_log(r"works on (.*)\n").group(1).split(", ")
        self.site.queues.update(process.queues)
        return process
