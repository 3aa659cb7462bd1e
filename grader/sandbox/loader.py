"""Loads a program inside the worker."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from types import ModuleType
from typing import Literal

from grader.sandbox.program import Program, Skipped
from grader.sandbox.protocol import Frame

Guard = Callable[[int, float], AbstractContextManager[object]]


class Unavailable(Exception):
    def __init__(
        self, status: Literal["missing", "raised"], name: str, message: str, frames: tuple[Frame, ...] = ()
    ) -> None:
        super().__init__(message)
        self.status, self.name, self.message, self.frames = status, name, message, frames


class Loader:
    Unavailable = Unavailable

    def __init__(self, program: Program, folder: Path) -> None:
        self._program, self._folder = program, folder
        self._modules: dict[str, ModuleType] = {}
        self._saved: dict[str, dict[str, object]] = {}

    def load(self, guard: Guard, seconds: float, killed: dict[int, str]) -> list[Skipped]:
        sys.path.insert(0, str(self._folder))
        skipped = []
        for step, path in enumerate(sorted(self._program.own)):
            module = self._modules[path] = sys.modules[Path(path).stem] = ModuleType(Path(path).stem)
            if step in killed:
                skipped.append(Skipped(path, 1, killed[step]))
                continue
            try:
                with guard(step, seconds):
                    exec(compile(self._program.files[path], path, "exec"), vars(module))
            except BaseException as error:
                skipped.append(Skipped(path, 1, f"{type(error).__name__}: {error}"))
        self._saved = {path: dict(vars(module)) for path, module in self._modules.items()}
        return skipped

    def refresh(self) -> None:
        for path, saved in self._saved.items():
            vars(self._modules[path]).clear()
            vars(self._modules[path]).update(saved)

    def find(self, file: str, names: tuple[str, ...]) -> object:
        for name in names:
            if hasattr(self._modules.get(file), name):
                return getattr(self._modules[file], name)
        raise Unavailable("missing", names[0], f"{file} does not define {names[0]}.")

    def explain(self, error: BaseException) -> Skipped | None:
        return None
