"""An external actor in plain Python: finds the domain of each `email` document, or of a target.

    python3 mail_domains.py amqp://user:password@localhost

It ends when it loses the broker, so run it under something that starts it again.
"""

import hashlib
import json
import sys
import time
from typing import Any

import pika

NAME = "mail-domains"
QUEUES = {f"actors.{NAME}.targets": f"actors.{NAME}.new.target",
          f"actors.{NAME}.documents.email": "documents.new.email"}

Document = dict[str, Any]


def digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def lineage_of(document: Document) -> Document:
    """A root carries none, and counts as this. The server works out its trace from root_id."""
    root = {"root_id": document["_id"], "actor_path": ["seed"], "depth": 0, "hop": 1}
    return {**root, **document.get("extensions", {}).get("star_server", {})}


def derive(source: Document) -> list[Document]:
    lineage = lineage_of(source)
    if NAME in lineage["actor_path"]:
        return []
    lineage.update(parent_id=source["_id"], actor_path=[*lineage["actor_path"], NAME],
                   depth=lineage["depth"] + 1, hop=lineage["hop"] + 1)
    lineage.pop("input_hash", None)
    lineage.pop("output_hash", None)

    fields = source.get("data", source)
    _, name = fields["target" if source["dtype"] == "target" else "address"].lower().rsplit("@", 1)
    dataset, now = source.get("dataset", "default"), int(time.time())
    envelope = {"dataset": dataset, "version": "0.8.0", "dateAdded": now, "dateUpdated": now,
                "sources": [*source.get("sources", []), NAME], "extensions": {"star_server": lineage}}
    # The ids depend on the finding alone, so a redelivery stores nothing twice.
    domain = {"_id": f"domain:{digest(dataset, name)}", "dtype": "domain", "record": name, **envelope}
    relation = {"_id": f"relation:{digest(source['_id'], domain['_id'])}", "dtype": "relation",
                "source": source["_id"], "target": domain["_id"], "predicate": "derived-from", **envelope}
    return [domain, relation]


def publish(channel: Any, exchange: str, key: str, document: Document) -> None:
    """Returns when the broker has confirmed it, and raises if no queue took it."""
    properties = pika.BasicProperties(content_type="application/json", delivery_mode=2, type=document["dtype"])
    channel.basic_publish(exchange, key, json.dumps(document), properties, mandatory=True)


def receive(channel: Any, method: Any, _properties: Any, body: bytes) -> None:
    try:
        outputs = derive(json.loads(body))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        # Another delivery would fail in the same way.
        event = {"dtype": "actorevent", "actorName": NAME, "eventType": "bad-input", "details": repr(error)}
        publish(channel, "events", f"event.{NAME}", event)
    else:
        for output in outputs:
            publish(channel, "documents", f"documents.ingest.{output['dtype']}", output)
    channel.basic_ack(method.delivery_tag)


def main(url: str) -> None:
    channel = pika.BlockingConnection(pika.URLParameters(url)).channel()
    channel.confirm_delivery()
    channel.basic_qos(prefetch_count=16)
    channel.exchange_declare("documents", "topic", durable=True)
    for queue, key in QUEUES.items():
        channel.queue_declare(queue, durable=True)
        channel.queue_bind(queue, "documents", key)
        channel.basic_consume(queue, receive)
    print("ready", flush=True)
    channel.start_consuming()


if __name__ == "__main__":
    main(sys.argv[1])
