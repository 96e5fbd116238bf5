"""Input as people bring it."""

import base64
import gzip
import json
import subprocess

import pytest
from harness import CASES, eventually, json_lines
from samples import edges, note, of_type

NOTES = [note("n1", text="grüße, \u2028 [世界] {\"}"), note("n2", nested={"list": [{"a": 1}]}), note("n3")]
LINES = [json.dumps(document, ensure_ascii=False) for document in NOTES]
PRETTY = [json.dumps(document, indent=2) for document in NOTES]
SHAPES = {
    "lines": "\n".join(LINES) + "\n",
    "no final newline": "\n".join(LINES),
    "BOM and CRLF": "\ufeff" + "\r\n".join(LINES) + "\r\n",
    "blank lines": "\n \n" + "\n\t\n\n".join(LINES) + "\n\n",
    "array": json.dumps(NOTES),
    "pretty array": "\ufeff" + json.dumps(NOTES, indent=4).replace("\n", "\r\n"),
    "pretty objects": "\n".join(PRETTY),
}


def as_given(site):
    return [{key: value for key, value in document.items() if key != "_rev"} for document in site.export().values()]


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_of_file_gives_the_same_documents(embedded, shape):
    assert embedded.json("run", embedded.write("notes", SHAPES[shape]))["stored"] == 3
    assert as_given(embedded) == NOTES


def test_several_files_and_standard_input(embedded):
    files = embedded.write("one.json", PRETTY[0]), embedded.write("empty.json", ""), embedded.write("none.json", "[]")
    assert embedded.json("run", *files, "-", stdin="\n".join(LINES[1:]))["stored"] == 3
    assert as_given(embedded) == NOTES


def test_a_slow_pipe_is_served_as_it_comes(embedded):
    embedded.actor("watcher", on=["new.note"])
    run = embedded.start("run", "-", stdin=subprocess.PIPE)
    for count, line in enumerate(LINES, 1):
        run.popen.stdin.write(line.encode() + b"\n")
        run.popen.stdin.flush()
        eventually(lambda: len(embedded.calls("watcher")) == count, f"line {count}")
    run.popen.stdin.close()
    assert run.wait() == 0


def test_a_target_list_may_have_spaces_and_comments(embedded):
    targets = embedded.write("list.txt", "\ufeff# names\r\n  a.test \r\n\r\n\tb.test  # ours\r\n  # c.test\r\nd.test")
    embedded.cli("run", "--actor", "domain-enricher", "--targets", targets, "--dataset", "demo")
    assert set(embedded.export("--dtype", "domain")) == {f"domain:demo:{name}.test" for name in "abd"}


def test_a_bad_line_is_reported_and_kept_and_spares_the_rest(site):
    bad = {2: (b'{"_id": "cut", "dtype": ', "not JSON"), 3: (b"words", "not JSON"), 5: (b"17", "object"),
           6: (b'{"_id": "untyped"}', "dtype"), 7: (b'{"dtype": "note", "text": "caf\xe9"}', "UTF-8")}
    good = iter(LINES)
    lines = [bad[number][0] if number in bad else next(good).encode() for number in range(1, 9)]
    done = site.cli("run", site.write("mixed.jsonl", b"\n".join(lines)), "--json", expect=1)
    summary = json.loads(done.stdout)
    assert (summary["state"], summary["read"], summary["stored"], summary["rejected"]) == ("failed", 8, 3, 5)
    assert as_given(site) == NOTES
    letters = site.json("dead-letters")
    for number, (line, cause) in bad.items():
        (letter,) = [letter for letter in letters if letter["message"].startswith(f"mixed.jsonl:{number}: ")]
        assert cause in letter["message"] and letter["message"] in done.stderr
        assert (letter["body"].encode() if "body" in letter else base64.b64decode(letter["body_base64"])) == line


def test_a_bad_first_line_spares_the_rest(embedded):
    text = 'ype": "note"}\n' + SHAPES["lines"]
    assert "tail.jsonl:1:" in embedded.cli("run", embedded.write("tail.jsonl", text), expect=1).stderr
    assert as_given(embedded) == NOTES


def test_an_array_that_is_cut_short_keeps_its_whole_items(embedded):
    assert "cut.json:" in embedded.cli("run", embedded.write("cut.json", SHAPES["array"][:-8]), expect=1).stderr
    assert as_given(embedded) == NOTES[:2]


@pytest.mark.parametrize("content", [
    SHAPES["lines"].encode("utf-16"), gzip.compress(SHAPES["lines"].encode(), mtime=0), b"id,dtype\n" + b"1,note\n" * 99
], ids=["UTF-16", "gzip", "CSV"])
def test_a_file_that_is_not_utf8_json_gets_one_message(embedded, content):
    done = embedded.cli("run", embedded.write("odd", content), embedded.write("good", NOTES), expect=1)
    (message,) = [line for line in done.stderr.splitlines() if "odd" in line]
    assert "not UTF-8 JSON" in message
    assert as_given(embedded) == NOTES


@pytest.mark.parametrize("value, limit", [
    ('"' + "x" * (4 << 20) + '"', "max_document_bytes"), ("[" * 64 + "]" * 64, "max_nesting"),
    ("[" * 200000 + "]" * 200000, "max_nesting"),
], ids=["size", "just too deep", "far too deep"])
def test_a_document_past_a_limit_is_refused_by_the_limits_name(embedded, value, limit):
    deepest = note("deepest", value=json.loads("[" * 63 + "]" * 63))
    text = f'{{"dtype": "note", "value": {value}}}\n{json.dumps(deepest)}\n'
    assert limit in embedded.cli("run", embedded.write("big.jsonl", text), expect=1).stderr
    assert as_given(embedded) == [deepest]


def test_defanged_and_punctuated_links_give_the_clean_url(site):
    cases = json_lines((CASES / "urls.jsonl").read_text())
    site.run([note(f"m{i}", "message", content=case["content"]) for i, case in enumerate(cases)])
    stored = site.export()
    for i, case in enumerate(cases):
        found = [stored[target]["url"] for source, _, target in edges(stored) if source == f"m{i}"]
        assert sorted(found) == sorted(case["urls"])


def test_one_domain_in_several_spellings_is_one_document(site):
    cases = json_lines((CASES / "domains.jsonl").read_text())
    summary = site.json("run", "--actor", "domain-enricher", *(case["target"] for case in cases), expect=1)
    assert summary["failed"] == sum("error" in case for case in cases)
    stored = site.export()
    for dtype, field in ("domain", "record"), ("host", "ip"):
        assert sorted(d[field] for d in of_type(stored, dtype).values()) == sorted(
            {case[field] for case in cases if field in case})
