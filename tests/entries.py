"""Read the labelled corpus, for the tests and the benchmarks."""

import re
from collections.abc import Iterator
from pathlib import Path

CORPUS = Path(__file__).parent / "corpus"


def entries(path: Path) -> Iterator[tuple[str, list[str], str]]:
    """Each entry's name, label and whole source."""
    sources = {"-": ""}
    parts = re.split(r"(?m)^#### (.+) \| (.+) \| (.+)\n", path.read_text())[1:]
    for name, base, label, source in zip(*[iter(parts)] * 4, strict=True):
        sources[name] = f"{sources[base]}\n{source}"
        yield name, label.split(), sources[name]
