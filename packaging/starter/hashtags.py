"""A first actor: it finds the #hashtags in a message. Make it your own."""
import re
from typing import Iterator

from starflow_actor import Output, Step, emit, run


def find_hashtags(step: Step) -> Iterator[Output]:
    for name in re.findall(r"(?<!\S)#(\w+)", step.text("content").lower()):
        # Documents with the same dtype and key are one. The predicate names the relation from the message.
        yield emit({"dtype": "hashtag", "name": name}, key=name, predicate="mentions")


if __name__ == "__main__":
    run(find_hashtags)
