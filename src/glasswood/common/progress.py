"""Telling the user what a long run is doing."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

COMPILING = "Compiling Glasswood's inner loops for this machine. It takes under a minute, on the first run only."


class _CompileNotice(event.Listener):
    def __init__(self, console: Console) -> None:
        self._console = console
        self._said = False

    def on_start(self, _: Any) -> None:
        if not self._said:
            self._said = True
            self._console.print(COMPILING, soft_wrap=True, highlight=False)

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def progress_bar(total: int, shown: bool | None) -> Iterator[Callable[[], None]]:
    """Gives the function to call after each fit. By default the bar shows in terminals and notebooks only."""
    console = Console(stderr=True)
    live = console.is_jupyter or bool(sys.stderr and sys.stderr.isatty())
    console.quiet = not (live if shown is None else shown)
    columns = TextColumn("Cross-validating"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    # A notebook's live display needs ipywidgets, which warns when it is missing; a plain line serves there.
    bar = Progress(*columns, console=console, transient=True, disable=console.quiet or not console.is_terminal)
    with event.install_listener("numba:compile", _CompileNotice(console)), bar:
        task = bar.add_task("", total=total)
        yield lambda: bar.advance(task)
