"""What the user sees while waiting: progress bars on a terminal, and why a first run is slow."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, TypeAlias

from clustervet.compute.progress import listening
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
            slow = [task for task in self.tasks if (task.elapsed or 0) > _QUIET_SECONDS]
            yield self.make_tasks_table(slow[-1:])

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

    with bars, listening(job):
        # Ctrl-C ends the process at once, which would leave the cursor hidden.
        bars.console.show_cursor(True)
        yield job


@contextmanager
def compilation_note() -> Iterator[None]:
    from numba.core import event

    class FirstCompilation(event.Listener):  # type: ignore[misc]
        told = False

        def on_start(self, _: object) -> None:
            if not self.told:
                self.told = True
                tell("Note: compiling for this machine. Only the first run waits for this.")

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", FirstCompilation()):
        yield
