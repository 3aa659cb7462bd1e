"""Notices when a submission's code is saved."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from grader.errors import UserError
from grader.submission.names import is_code
from grader.submission.upload import Upload, read_upload

_POLL_SECONDS = 0.15


def versions(path: Path, ignored: str = "") -> Iterator[Upload]:
    """The submission as it is, and again whenever its code has changed. `ignored` is a file's bare name.

    Contents are compared, not times, so it works with any editor and on any file system.
    """

    def code(upload: Upload) -> dict[str, bytes]:
        files = upload.files.items()
        return {name: data for name, data in files if is_code(name) and Path(name).name != ignored}

    upload = read_upload(path)
    shown = seen = code(upload)
    yield upload
    while True:
        time.sleep(_POLL_SECONDS)
        # Some editors remove the file for a moment.
        with suppress(UserError):
            upload = read_upload(path)
            before, seen = seen, code(upload)
            # Twice the same, so that a file is not graded half written.
            if shown != seen == before:
                shown = seen
                yield upload
