"""Digests of all that a report depends on. While they stay the same, so does the report."""

import os
import sys
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path

import msgspec


def digest(*values: object) -> str:
    return sha256(msgspec.msgpack.encode(values, order="deterministic")).hexdigest()[:32]


def grader_digest(trusted: bool) -> str:
    """Covers the grader's source, Python, and every installed package, since students may import any."""
    roots = [
        Path(spec.origin).parent for spec in map(find_spec, ("grader", "reference")) if spec and spec.origin
    ]
    sources = [path.read_bytes() for root in roots for path in sorted(root.rglob("*.py"))]
    folders = filter(os.path.isdir, sys.path)
    packages = {
        name
        for folder in folders
        for name in os.listdir(folder)
        if name.endswith((".dist-info", ".egg-info"))
    }
    return digest(sources, sys.version, sorted(packages), trusted)
