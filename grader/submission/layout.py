"""Lays out the chosen files, what they import and what the lab provides, as the worker will see them."""

import posixpath
from collections.abc import Collection, Mapping
from functools import lru_cache

from grader.sandbox.program import Program
from grader.submission.imports import follow
from grader.submission.names import folder_of, is_named, is_notebook, stem
from grader.submission.source import Source, Sources


def lay_out(
    chosen: Mapping[str, str], files: Mapping[str, bytes], provided: Mapping[str, bytes], sources: Sources
) -> tuple[Program, dict[str, Source]]:
    """The program for the path chosen for each rubric file, and its sources by their paths in the program.

    Its top is the deepest folder that holds all the code in use, which is where the student ran it.
    """
    if not chosen:
        return Program(dict(provided), frozenset(), frozenset(), entries={}), {}
    homes = list(dict.fromkeys(map(folder_of, chosen.values())))
    files = {path: data for path, data in files.items() if not _is_replaced(path, homes, provided)}
    aliases = _aliases(chosen, files, sources)
    known = {
        *aliases,
        *(name.partition("/")[0].removesuffix(".py") for name in provided if name.endswith(".py")),
    }
    reach = follow(list(chosen.values()), files, known, sources)
    used, search, imports = reach.paths, reach.search, reach.installed
    top = posixpath.commonpath([folder.rstrip("/") for folder in (*homes, *search)])
    top = top and top + "/"

    def inside(path: str) -> str:
        return path.removeprefix(top)

    kept = {
        inside(path): data
        for path, data in files.items()
        if path.startswith(top)
        and (path in used or not (is_notebook(path) or _is_replaced(path, [top], provided)))
    }
    kept |= {inside(path): code.encode() for path in used if (code := sources[path].mended) is not None}
    given = {inside(home) + name: data for home in (top, *homes) for name, data in provided.items()}
    program = Program(
        given | kept,
        own=frozenset(path for path in kept if path.endswith(".py") or top + path in used),
        imports=frozenset(
            imports.union(*(_imports_of(data) for name, data in provided.items() if name.endswith(".py")))
        ),
        modules={inside(path): sources[path].module for path in used},
        entries={wanted: inside(path) for wanted, path in chosen.items()},
        aliases={name: inside(path) for name, path in aliases.items()},
        search=tuple(inside(folder) for folder in search),
    )
    return program, {inside(path): sources[path] for path in used}


def _is_replaced(path: str, homes: Collection[str], provided: Collection[str]) -> bool:
    """Whether a student's file stands where a provided one goes, or would be imported in its place."""
    for name in (home + name for home in homes for name in provided):
        module = name.removesuffix(".py")
        if (
            f"{path}/".startswith(f"{name}/")
            or name.startswith(f"{path}/")
            or path == f"{module}/__init__.py"
        ):
            return True
    return False


def _aliases(chosen: Mapping[str, str], files: Collection[str], sources: Sources) -> dict[str, str]:
    """Let `import linreg` reach the file that is graded as linreg.py, unless it builds on a linreg.py."""
    aliases = {
        stem(wanted): path
        for wanted, path in chosen.items()
        if is_named(path, wanted) or f"{folder_of(path)}{stem(wanted)}.py" not in files
    }
    for path in chosen.values():
        aliases |= {name: path for name in sources[path].writes if f"{folder_of(path)}{name}.py" not in files}
    return aliases


@lru_cache(maxsize=64)
def _imports_of(helper: bytes) -> tuple[str, ...]:
    """Remembered, because every submission of a class is given the same helpers."""
    imports = Sources({"helper.py": helper})["helper.py"].imports
    return tuple(name for name in imports if not name.startswith("."))
