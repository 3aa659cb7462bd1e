"""Follows the imports of the graded files to the student's other files."""

import sys
from collections.abc import Collection, Sequence

from msgspec import Struct

from grader.submission.names import folder_of
from grader.submission.source import Sources

_MAX_DOTS = 20


class Reach(Struct, frozen=True):
    """What the graded files import, directly or not."""

    # The student's files, starting with the graded ones.
    paths: list[str]
    # Folders that hold some of them, other than those of the graded files.
    search: list[str]
    # Dotted names that may be installed modules.
    installed: set[str]


def follow(entries: Sequence[str], files: Collection[str], known: Collection[str], sources: Sources) -> Reach:
    """`known` names the top-level modules that come from elsewhere, such as the lab's own helpers."""
    homes = list(dict.fromkeys(map(folder_of, entries)))
    everywhere = _folders_by_module(files)
    reach = Reach(list(dict.fromkeys(entries)), [], set())
    for path in reach.paths:
        for name in sources[path].imports:
            parts = name.lstrip(".").split(".")[:_MAX_DOTS]
            if name.startswith("."):
                folders = [_package(path, level=len(name) - len(name.lstrip(".")))]
            elif parts[0] in known:
                continue
            elif not (folders := [home for home in homes if _run_by(parts, home, files)]):
                reach.installed.add(name)
                # The student may have reached it through sys.path, or run the code from another folder.
                folders = [each for each in everywhere.get(parts[0], ()) if _run_by(parts, each, files)]
                if len(folders) != 1 or parts[0] in sys.stdlib_module_names:
                    continue
            if found := [each for each in _run_by(parts, folders[0], files) if each not in reach.paths]:
                reach.paths.extend(found)
                is_inside = name.startswith(".") and folders[0].startswith((*homes, *reach.search))
                if not is_inside and folders[0] not in (*homes, *reach.search):
                    reach.search.append(folders[0])
    return reach


def _package(path: str, level: int) -> str:
    return "".join(f"{part}/" for part in path.split("/")[:-level])


def _run_by(parts: list[str], folder: str, files: Collection[str]) -> list[str]:
    """The files that run when the module with this dotted name is imported from `folder`."""
    stems = [folder + "/".join(parts[: count + 1]) for count in range(len(parts))]
    return [path for stem in stems for path in (f"{stem}/__init__.py", f"{stem}.py") if path in files]


def _folders_by_module(files: Collection[str]) -> dict[str, list[str]]:
    """For the name of each module or package, some of the folders from which it could be imported."""
    folders: dict[str, dict[str, None]] = {}
    for path in files:
        if path.endswith(".py"):
            parts = path.removesuffix(".py").split("/")
            for depth, name in enumerate(parts):
                folders.setdefault(name, {})[_package(path, len(parts) - depth)] = None
    return {name: list(found)[:10] for name, found in folders.items()}
