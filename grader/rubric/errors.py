"""Collect a rubric's errors, so that all are reported at once and each at its place in the file."""

from collections.abc import Iterable

from grader.errors import UserError

# Keys and list positions from the top of the file, such as ("checks", "toy", "points").
Path = tuple[str | int, ...]

MAX_SHOWN = 100


class Errors:
    def __init__(self, file: str) -> None:
        self.file = file
        self.places: dict[Path, tuple[int, int]] = {(): (1, 1)}
        self._found: list[tuple[tuple[int, int], str]] = []
        self._broken: set[Path] = set()

    def _position(self, path: Path) -> tuple[int, int]:
        return next(self.places[path[:end]] for end in range(len(path), -1, -1) if path[:end] in self.places)

    def place(self, path: Path) -> str:
        return "{}:{}:{}".format(self.file, *self._position(path))

    def add(self, path: Path, message: str, position: tuple[int, int] | None = None) -> None:
        """Record an error, unless it only follows from a value that could not be read."""
        if not any(path[:end] in self._broken for end in range(len(path) + 1)):
            self._found.append((position or self._position(path), message))

    def unreadable(self, path: Path, message: str) -> None:
        self.add(path, message)
        self._broken.add(path)

    def under(self, path: Path) -> bool:
        """Whether something at or below `path` could not be read."""
        return any(broken[: len(path)] == path for broken in self._broken)

    def raise_any(self) -> None:
        found = sorted(dict.fromkeys(self._found), key=lambda error: error[0])
        lines = [f"{self.file}:{line}:{column}: {message}" for (line, column), message in found[:MAX_SHOWN]]
        if len(found) > MAX_SHOWN:
            lines.append(f"... and {len(found) - MAX_SHOWN} more.")
        if lines:
            raise UserError("\n".join(lines))


def nearest(word: str, choices: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    return next((by_lower[match] for match in get_close_matches(word.lower()[:100], by_lower, n=1)), None)


def unknown(kind: str, word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """Such as: unknown key 'piont'. Did you mean 'points'?"""
    choices = list(choices)
    advice = f"Choose from: {', '.join(choices)}. {otherwise}".strip() if choices else "None is defined."
    if match := nearest(word, choices):
        advice = f"Did you mean {match!r}?"
    return f"unknown {kind} {word[:60]!r}. {advice}"
