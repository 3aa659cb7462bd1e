"""The versions that a grade may depend on, so that two machines' results can be compared."""

import os
import re
import sys
from functools import cache

from grader import __version__

_INSTALLED = re.compile(r"(numpy|pandas|matplotlib|scipy|scikit_learn)-(.+)\.dist-info")


@cache
def versions() -> tuple[tuple[str, str], ...]:
    # Read from folder names: importing importlib.metadata would add a tenth to a cold run.
    found: dict[str, str] = {}
    for folder in filter(os.path.isdir, reversed(sys.path)):
        found.update((match[1], match[2]) for match in map(_INSTALLED.fullmatch, os.listdir(folder)) if match)
    python = ".".join(map(str, sys.version_info[:3]))
    return (("linreg-grader", __version__), ("python", python), *sorted(found.items()))
