"""Grows a tree of `total` documents, ten to a parent. grow.cpp is the same actor in C++."""

from typing import Iterator

from starflow_actor import Output, Step, emit, run


def grow(step: Step) -> Iterator[Output]:
    first = 10 * step.input.get("n", 0) + 1
    for n in range(first, min(first + 10, step.options["total"] + 1)):
        yield emit({"dtype": "node", "n": n, "text": step.options["text"]})


run(grow)
