"""Makes a generator function a Starflow process actor.

    from starflow_actor import emit, run

    def hashtags(step):
        for word in step.text("content").split():
            if word.startswith("#"):
                yield emit({"dtype": "hashtag", "name": word}, key=word, predicate="mentions")

    run(hashtags)

Starflow puts this file on its children's PYTHONPATH. It needs only the standard library.
"""
from __future__ import annotations

import functools
import io
import json
import os
import sys
import threading
import traceback
from typing import Any, BinaryIO, Callable, Iterable, NamedTuple

__all__ = ["Document", "Output", "Permanent", "Retry", "Step",
           "emit", "event", "found", "relate", "run", "target", "update"]

Document = dict[str, Any]

# A step that yields more is written in parts, so that memory stays bounded.
_BUFFER_BYTES = 1 << 20
_DONE = b'{"done":true}\n'
_asking = threading.Lock()
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


class Permanent(Exception):
    """Fails the step for good: it becomes a dead letter."""


class Retry(Exception):
    """Fails this attempt. So does any other exception, which also logs its traceback.

    With `retry_after`, in seconds, it costs no attempt, and the whole actor pauses for that long.
    """

    retry_after: float | None = None

    def __init__(self, *message: object, retry_after: float | None = None) -> None:
        super().__init__(*message)
        if retry_after is not None:
            self.retry_after = float(retry_after)


class Step(NamedTuple):
    """One input. `id` is the same on every attempt; `document` is the stored one that a target names."""

    input: Document
    options: Document = {}
    id: str = ""
    document: Document | None = None

    def field(self, name: str, default: Any = None) -> Any:
        """A field of the input, in either generation: from "data", or else from the top level."""
        data = self.input.get("data")
        if isinstance(data, dict) and name in data:
            return data[name]
        return self.input.get(name, default)

    def text(self, name: str) -> str:
        """The same field as text; empty when it is absent or not a string."""
        value = self.field(name)
        return value if isinstance(value, str) else ""

    def fetch(self, document_id: str) -> Document | None:
        """The stored document with this id. The step's own outputs are not stored yet."""
        document: Document | None = _ask({"fetch": document_id})
        return document

    def related(self, document_id: str, *, predicate: str | None = None, direction: str | None = None,
                dtype: str | None = None, depth: int = 1, limit: int = 100) -> list[Document]:
        """Stored documents within `depth` relations of one, the nearest first. `direction` is "in" or "out"."""
        return list(_ask({"related": document_id, "predicate": predicate, "direction": direction, "dtype": dtype,
                          "depth": depth, "limit": limit}))

    def search(self, query: str, *, limit: int = 100) -> list[Document]:
        """Stored documents that match a query, as `starflow search` takes it."""
        return list(_ask({"search": query, "limit": limit}))


class Output(bytes):
    """One line of the protocol, for the actor to yield. `json.loads` reads it."""

    __slots__ = ()


def _output(line: Document) -> Output:
    try:
        return Output((_encode(line) + "\n").encode())
    except (TypeError, ValueError) as error:
        raise Permanent(f"an output cannot be written as JSON: {error}") from error


def emit(document: Document, *, key: str | None = None, predicate: str | None = None) -> Output:
    """A new document. Those with the same dtype, dataset and `key` are one entity."""
    line: Document = {"emit": document}
    if key is not None:
        line["key"] = key
    if predicate is not None:
        line["predicate"] = predicate
    return _output(line)


def found(text: str, *, predicate: str | None = None) -> Output:
    """Each domain, address, network, URL, email address, hash and CVE in the text, as a normalised document."""
    return _output({"found": text} if predicate is None else {"found": text, "predicate": predicate})


def update(patch: Document) -> Output:
    """A change to the document that the patch's "_id" names, or that a target names, or else to the input."""
    return _output({"update": patch})


def target(actor: str, subject: str, **fields: Any) -> Output:
    """Work for an actor. `fields` are a target's others, such as `delay`, `recurring` and `options`."""
    return _output({"target": {"actor": actor, "target": subject, **fields}})


def relate(source: str, predicate: str, target: str, *, note: str = "") -> Output:
    """A relation between two ids."""
    return _output({"relate": {"source": source, "target": target, "predicate": predicate, "note": note}})


def event(event_type: str, details: Any = "") -> Output:
    """An actor event, which is kept even if the step fails."""
    return _output({"event": {"eventType": event_type, "details": details}})


def _failure(message: str, retry: bool, retry_after: float | None = None) -> Output:
    line: Document = {"error": message.encode(errors="backslashreplace").decode(), "retry": retry}
    return _output(line if retry_after is None else {**line, "retry_after": retry_after})


@functools.cache
def _take_streams() -> tuple[BinaryIO, BinaryIO]:
    """Moves the protocol to descriptors of its own, out of reach of print(), libraries and subprocesses."""
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb", _BUFFER_BYTES)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    return requests, replies


def _ask(question: Document) -> Any:
    if not _take_streams.cache_info().currsize:
        raise Permanent("the graph can be read only under Starflow; try the actor with `starflow test-actor`")
    requests, replies = _take_streams()
    with _asking:
        replies.write(_output(question))
        replies.flush()
        answer = json.loads(requests.readline())
    if "error" in answer:
        raise Permanent(answer["error"])
    return answer["result"]


def run(actor: Callable[[Step], Iterable[Output] | None]) -> None:
    """Calls `actor` for each step, until Starflow closes the input."""
    requests, replies = _take_streams()
    write = replies.write
    for line in requests:
        request = json.loads(line.decode())
        step = Step(request["input"], request["options"], request["step"], request.get("document"))
        try:
            for output in actor(step) or ():
                if not isinstance(output, Output):
                    raise Permanent(f"the actor yielded a {type(output).__name__}; "
                                    "yield emit(...), update(...), target(...), relate(...) or event(...)")
                write(output)
            write(_DONE)
        except Permanent as error:
            write(_failure(str(error), False))
        except Retry as error:
            write(_failure(str(error), True, error.retry_after))
        except Exception as error:
            traceback.print_exc()
            write(_failure(f"{type(error).__name__}: {error}", True))
        replies.flush()


# Under Starflow, what the actor prints while it starts up must go to the log too. The variable is taken away
# so that the actor's own subprocesses keep their streams.
if os.environ.pop("STARFLOW_ACTOR", None):
    _take_streams()
