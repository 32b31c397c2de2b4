"""Precision and recall of the names that extraction finds.

    python -m benchmarks.extraction FILE... [--errors]

A file has a text on each line, with its names marked as in KLUE: `<Seoul:LC>`, `:PS` or `:OG`.
`199801.txt`, the People's Daily corpus, is read in its own format, as two halves.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

from agentmemory.knowledge.extraction.prose import read_passages

TYPES = {"PS": "person", "OG": "organization", "LC": "place"}
TAGS = {"nr": "person", "nt": "organization", "ns": "place"}
MARK = re.compile(r"<([^<>]+):([A-Z]{2})>")


def marked(path):
    for line in path.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            names = {(name, TYPES[tag]) for name, tag in MARK.findall(line) if tag in TYPES}
            yield MARK.sub(r"\1", line), names


def peoples_daily(path):
    """It tags a surname and a given name apart."""
    for line in path.read_text(encoding="utf-8").splitlines():
        line = re.sub(r"(?<!\S)(\S{1,2})/nr +(\S{1,2})/nr", r"\1\2/nr", line)
        words = [word.rpartition("/")[::2] for word in line.split()]
        yield "".join(word for word, _ in words), {(w, TAGS[t]) for w, t in words if t in TAGS}


def score(title, cases, show_errors):
    """Each distinct name of a text counts once, and is right only in its exact form and type."""
    right, found, wanted = Counter(), Counter(), Counter()
    wrong, texts = Counter(), 0
    for text, names in cases:
        texts += 1
        got = {(each.name, each.type) for part in read_passages(text) for each in part.named}
        for counter, these in ((right, got & names), (found, got), (wanted, names)):
            counter.update(kind for _, kind in these)
        wrong.update(got - names)
    print(f"{title}: {texts} texts")
    for kind in (*TYPES.values(), None):
        hits, given, due = (each[kind] if kind else each.total() for each in (right, found, wanted))
        print(
            f"  {kind or 'all':<13} precision {hits / (given or 1):6.1%} of {given:<6}"
            f"recall {hits / (due or 1):6.1%} of {due}"
        )
    if show_errors:
        for kind in TYPES.values():
            own = [f"{name} {n}" for (name, its), n in wrong.most_common() if its == kind]
            print(f"  wrong as {kind}:", ", ".join(own[:70]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--errors", action="store_true", help="List the wrong names.")
    options = parser.parse_args()
    for path in options.files:
        if path.name == "199801.txt":
            cases = list(peoples_daily(path))
            half = len(cases) // 2
            score("People's Daily, first half", cases[:half], options.errors)
            score("People's Daily, held-out half", cases[half:], False)
        else:
            score(path.stem, marked(path), options.errors)


if __name__ == "__main__":
    main()
