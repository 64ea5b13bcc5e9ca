"""The files that the page offers, written as the command writes them."""

from collections.abc import Callable
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import NamedTuple

from clustervet import presentation
from clustervet.app import repeating
from clustervet.app.explorer import Explorer
from clustervet.app.state import State
from clustervet.errors import InputError
from clustervet.files.write import write_table


class Download(NamedTuple):
    title: str
    about: str
    ending: str
    # Gives any notes.
    write: Callable[[Explorer, State, Path], list[str] | None]


def _rows(explorer: Explorer, state: State, path: Path) -> list[str]:
    result, source = explorer.result(state), explorer.files[state.table.file].name
    return result.write_rows(path, explorer.loaded(state.table), source) + result.notes_on_rows()


def _report(show_rows: bool) -> Callable[[Explorer, State, Path], None]:
    def write(explorer: Explorer, state: State, path: Path) -> None:
        source = explorer.files[state.table.file].name
        command = repeating.command(source, state.table.reading, state.settings)
        presentation.write_report(
            explorer.result(state), path, command=command, source=source, show_rows=show_rows
        )

    return write


def _model(explorer: Explorer, state: State, path: Path) -> list[str]:
    model = explorer.result(state).model
    model.save(path)
    return list(model.notes)


def _example(explorer: Explorer, state: State, path: Path) -> None:
    file = explorer.files[state.table.file]
    if not (file.is_example and isinstance(file.content, bytes)):
        raise InputError("That table is not one of the examples.")
    path.write_bytes(file.content)


def _assigned(explorer: Explorer, state: State, path: Path) -> list[str]:
    if state.new is None:
        raise InputError("There are no new rows. Assign a second file first.")
    added = explorer.assigned(state, state.new).to_frame()
    return write_table(path, explorer.loaded(state.new), added)


OF_RESULT = {
    "workbook": Download("Workbook", "profiles, rules and every row", "-clusters.xlsx", _rows),
    "rows": Download("Rows as CSV", "the table with its clusters", "-clusters.csv", _rows),
    "report": Download("Report", "to send: no row's name or cells", "-report.html", _report(False)),
    "full-report": Download("Report with rows", "as shown here", "-rows.html", _report(True)),
    "model": Download("Model", "for clustervet assign", ".cvm", _model),
    "example": Download("The example's table", "which the command below reads", ".csv", _example),
}
OF_NEW_ROWS = {
    "assigned-workbook": Download("Download as Excel", "", "-assigned.xlsx", _assigned),
    "assigned-rows": Download("Download as CSV", "", "-assigned.csv", _assigned),
}


KINDS = OF_RESULT | OF_NEW_ROWS


def written(kind: str, explorer: Explorer, state: State) -> tuple[str, bytes, list[str]]:
    """A name for the file, its content and any notes. Its private folder lasts for this call."""
    download = KINDS[kind]
    table = state.new if state.new and kind in OF_NEW_ROWS else state.table
    with TemporaryDirectory(prefix="clustervet-") as folder:
        path = Path(folder, f"result{download.ending}")
        notes = download.write(explorer, state, path) or []
        stem = PurePath(explorer.files[table.file].name).stem
        return stem + download.ending, path.read_bytes(), notes
