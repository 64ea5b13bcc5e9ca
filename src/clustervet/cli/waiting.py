"""What the user sees while waiting: progress bars on a terminal, and why a first run is slow."""

import itertools
import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any, TypeAlias

from clustervet.compute.kernel_cache import COMPILED, MISSING, listening_for
from clustervet.compute.progress import listening
from clustervet.first_run import USUAL_KERNELS, is_cold
from clustervet.render.terminal import tell

Stage: TypeAlias = Callable[[str], AbstractContextManager[Any]]
_QUIET_SECONDS = 0.5


@contextmanager
def progress_bars() -> Iterator[Stage]:
    """Show a bar for each long job. Yields what names a stage of unknown length."""
    if not sys.stderr.isatty():
        yield nullcontext
        return
    from rich import progress
    from rich.console import Console

    class Bars(progress.Progress):
        def get_renderables(self) -> Iterable[Any]:
            slow = [t for t in self.tasks if (t.elapsed or 0) > _QUIET_SECONDS]
            compiling = [t for t in slow if time.monotonic() < t.fields.get("until", -math.inf)]
            jobs = [task for task in slow if "until" not in task.fields]
            yield self.make_tasks_table(compiling or jobs[-1:])

    class Time(progress.TimeRemainingColumn):
        def render(self, task: Any) -> Any:
            left = super().render(task)
            return left + " left" if task.time_remaining else f"{task.elapsed:.0f} s"

    columns = "{task.description}", progress.BarColumn(), progress.TaskProgressColumn(), Time(True)
    bars = Bars(*columns, console=Console(file=sys.stderr), transient=True, redirect_stdout=False)

    @contextmanager
    def job(label: str, total: int | None = None) -> Iterator[Callable[[], object]]:
        task = bars.add_task(label[:1].upper() + label[1:], total=total)
        try:
            yield lambda: bars.advance(task)
        finally:
            bars.remove_task(task)

    with bars, listening(job), _compiling_bar(bars):
        # Ctrl-C ends the process at once, which would leave the cursor hidden.
        bars.console.show_cursor(True)
        yield job


@contextmanager
def _compiling_bar(bars: Any) -> Iterator[None]:
    """One bar for all kernels, shown `until` a moment after each, since work comes between."""
    usual, counts = USUAL_KERNELS if is_cold() else None, itertools.count(1)
    task = bars.add_task("Compiling (first run only)", total=usual, start=False, until=-math.inf)

    def begin() -> None:
        bars.start_task(task)
        bars.update(task, until=math.inf)

    def pause() -> None:
        bars.update(task, until=time.monotonic() + _QUIET_SECONDS)

    def advance() -> None:
        count = next(counts)
        bars.update(task, completed=count, total=usual and max(usual, count + 1))

    with listening_for(MISSING, begin, pause), listening_for(COMPILED, advance):
        yield


@contextmanager
def compilation_note() -> Iterator[None]:
    """Say once, where there is no terminal for a bar, why the run is slow."""

    @cache
    def note() -> None:
        if not sys.stderr.isatty():
            tell("Note: compiling for this machine. Only the first run waits for this.")

    with listening_for("numba:compile", note):
        yield
