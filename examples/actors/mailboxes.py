"""A process actor with no helper: finds e-mail addresses in messages."""
import json
import re
import sys

ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")

for line in sys.stdin.buffer:
    message = json.loads(line)["input"]
    content = message.get("data", {}).get("content") or message.get("content") or ""
    for address in sorted(set(ADDRESS.findall(content.lower()))):
        email = {"dtype": "email", "address": address}
        print(json.dumps({"emit": email, "key": address, "predicate": "extracted-from"}))
    # Starflow waits for this line, so it must not stay in a buffer.
    print(json.dumps({"done": True}), flush=True)
