"""Arrays that all the processes which grade a class need, so that only the first computes them."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import numpy as np

from grader.storage import write_atomically
from reference.conventions import Array


def shelved(folder: Path, key: object, compute: Callable[[], Array]) -> Array:
    """The flattened result of `compute`, which must depend on nothing but the text of `key`."""
    path = folder / sha256(repr(key).encode()).hexdigest()
    with suppress(FileNotFoundError):
        return np.fromfile(path)
    values = compute().ravel()
    # On a full disk the others compute it again.
    with suppress(OSError):
        write_atomically(path, values.tobytes())
    return values
