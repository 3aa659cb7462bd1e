"""Brings a warm process into the state that all of its workers start from."""

import faulthandler
import gc
import importlib
import os
import resource
import signal
import site
import sys
import warnings
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from grader.sandbox.finder import Finder
from grader.sandbox.forbid import Watch
from grader.sandbox.library import PRIVATE, Library
from grader.sandbox.seeding import Seeds
from grader.sandbox.wire import LAST_WORDS, Layer, Rules

if TYPE_CHECKING:
    from grader.sandbox.confine import Confinement


class Interpreter:
    """What workers inherit. `problem` says why they cannot be confined, if they should be and cannot."""

    def __init__(self, library: Library, home: str, trusted: bool) -> None:
        self.confinement: Confinement | None = None
        self.problem = ""
        self._private = library.hidden(PRIVATE)
        if not trusted:
            self._prepare_confinement(library, home)
        self.seeds = Seeds()
        self.watch = Watch()
        self.finder = Finder(library.python, self.watch)
        self.unreadable: tuple[str, ...] = ()
        _exercise_numpy()
        _report_crashes()
        site.setquit()
        sys.argv[:] = [""]
        sys.path[:] = library.python
        for name in [name for name in sys.modules if name.partition(".")[0] in PRIVATE]:
            del sys.modules[name]
        self.finder.install()
        gc.enable()

    def _prepare_confinement(self, library: Library, home: str) -> None:
        if sys.platform != "linux":
            self.problem = "confinement needs Linux"
            return
        try:
            from grader.sandbox.confine import Confinement

            self.confinement = Confinement(library, home)
            self.confinement.hide(self._private)
        except (ImportError, OSError, RuntimeError) as error:
            self.problem = str(error)

    def add(self, layer: Layer) -> None:
        if isinstance(layer, Rules):
            self.unreadable = layer.unreadable
            self.finder.refused.update(layer.unreadable)
            self.watch.add(layer.forbid)
            if self.confinement:
                self.confinement.hide({*self._private, *layer.hidden})
            return
        gc.disable()
        # What is missing or broken fails again where the student's code imports it.
        with suppress(Exception):
            importlib.import_module(layer)
            if layer == "matplotlib.pyplot":
                _settle_matplotlib()
            elif layer == "scipy.linalg":
                # SciPy has a BLAS of its own, with its own buffer.
                sys.modules[layer].lu_factor(np.eye(200))
        gc.enable()


def _exercise_numpy() -> None:
    """Pay now for what NumPy sets up on first use. BLAS would end a worker that cannot get its buffer."""
    square = np.eye(128) @ np.eye(128)
    table = np.column_stack([np.ones(3), np.arange(3)])
    np.linalg.lstsq(table, np.mean(table**2, axis=1), rcond=None)
    np.linalg.solve(square[:2, :2], np.linalg.inv(table.T @ table) @ np.linalg.pinv(table))
    np.random.default_rng().permutation(3)
    str(table)


def _settle_matplotlib() -> None:
    import matplotlib
    from matplotlib import font_manager, pyplot

    pyplot.switch_backend("agg")
    warnings.filterwarnings("ignore", message=".*non-interactive.*cannot be shown")
    # The system's fonts are out of a worker's reach, and differ between machines.
    fonts = font_manager.fontManager
    fonts.ttflist = [font for font in fonts.ttflist if font.fname.startswith(matplotlib.get_data_path())]


def _report_crashes() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Both survive exec, so they would depend on how the grader was started.
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number in (LAST_WORDS, signal.SIGCHLD):
        signal.signal(number, signal.SIG_DFL)
    os.umask(0o022)
    faulthandler.enable(2, all_threads=False)
    faulthandler.register(LAST_WORDS, 2, all_threads=False, chain=True)
