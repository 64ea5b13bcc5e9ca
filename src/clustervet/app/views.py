"""The markup of the page's parts."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader
from markupsafe import Markup

from clustervet.analysis import Analysis
from clustervet.app import controls, downloads, repeating
from clustervet.app.changes import changed
from clustervet.app.columns import column_cards
from clustervet.app.explorer import Explorer
from clustervet.app.files import EXAMPLES
from clustervet.app.state import State, Table, named_in
from clustervet.errors import InputError
from clustervet.features.values import as_text
from clustervet.files.limits import MAX_UNPACKED
from clustervet.finding import Finding
from clustervet.presentation.assigned import describe_drift
from clustervet.presentation.lookup import found_rows
from clustervet.presentation.occasion import Occasion
from clustervet.presentation.opening import opening
from clustervet.render import page
from clustervet.wording import listed, short_name

_USUAL_KS = range(2, 9)
_MOST_NAMED = 50
_OWN_ASSETS = {"app.css": "text/css", "app.js": "text/javascript", "icon.svg": "image/svg+xml"}


def assets() -> Iterator[tuple[str, str, str]]:
    """Each one's name, media type and text."""
    yield "report.css", "text/css", page.asset("css")
    yield "report.js", "text/javascript", page.asset("js")
    for name, kind in _OWN_ASSETS.items():
        yield name, kind, (files(__package__) / "templates" / name).read_text("utf-8")


def shell(token: str, first: str | None) -> str:
    return _filled("shell.html", token=token, first=first, limit=MAX_UNPACKED, examples=EXAMPLES)


def answer(
    explorer: Explorer, state: State, changes: Iterable[Mapping[str, Any]]
) -> dict[str, object]:
    """The state after these changes, with its `html`, its `problem` or both.

    Of the report, the `html` holds only the verdict, which is wanted soonest.
    """
    reading: str | None = None
    choosing, problem = not state.analysed, ""
    try:
        for change in changes:
            state = changed(state, change, explorer)
        reading = "table"
        name = explorer.files[state.table.file].name
        explorer.loaded(state.table)
        reading = None
        result = explorer.result(state) if state.analysed else None
        reading = "new"
        drift = state.new and describe_drift(explorer.assigned(state, state.new).drift)
    except InputError as error:
        # How a file was read may be the cause, unless the user has only changed a setting.
        reading = reading or (None if changes else "table")
        problem = _problem(explorer, state, error, reading)
        if reading or not choosing or state.table.file not in explorer.files:
            return {"state": asdict(state), "problem": problem}
        # With no result to go back to, it may take several changes to reach one.
        state, result, drift = replace(state, analysed=False), None, None
        name = explorer.files[state.table.file].name
    html = _filled(
        "view.html",
        state=state,
        is_example=explorer.files[state.table.file].is_example,
        table=_as_read(explorer, state.table),
        new=state.new and _as_read(explorer, state.new),
        columns=Markup(columns(explorer, state, "")),
        drift=drift,
        shown=result and _shown(result, state, name),
    )
    return {"state": asdict(state), "name": name, "html": html, "problem": problem}


def report(explorer: Explorer, state: State) -> str:
    name = explorer.files[state.table.file].name
    command = repeating.command(name, state.table.reading, state.settings)
    occasion = Occasion(report=True, switch=False, command=command, source=name)
    return page.body_html(explorer.result(state).describe(occasion))


def _as_read(explorer: Explorer, table: Table) -> dict[str, object]:
    return {
        "name": explorer.files[table.file].name,
        "notes": explorer.loaded(table).table.attrs["notes"],
        "controls": _reading(explorer, table),
        "reading": table.reading,
    }


def _shown(result: Analysis, state: State, name: str) -> dict[str, object]:
    call = name, state.table.reading, state.settings
    levels = [] if result.choice is None else [k for k in result.choice.levels if k > 1]
    usual = [k for k in _USUAL_KS if k < result.data.rows_used]
    return {
        "opening": opening(result, result.verdict, result.findings, Occasion(source=name)),
        "remedies": list(map(_remedy, result.findings)),
        "levels": levels,
        "ks": sorted({*usual, *levels, state.settings.get("k", 2)}),
        "names": _names(result) if len(named_in(state.settings, "labels")) < 2 else {},
        "command": repeating.command(*call),
        "python": repeating.python_call(*call),
    }


def _remedy(finding: Finding) -> dict[str, object] | None:
    """A button's words, and the settings that it changes."""
    # How to read a file is no keyword of `analyze`, so the finding cannot hold it.
    settings = {"transpose": True} if finding.code == "genes_in_rows" else finding.settings
    if not settings:
        return None
    spelled = (controls.as_control(key, "auto" if v is None else v) for key, v in settings.items())
    return {"words": f"Set {short_name(listed(spelled), 90)}", "settings": settings}


def _names(result: Analysis) -> dict[str, str]:
    """Each cluster's label, with the name suggested for it."""
    if result.profiles is None or result.k > _MOST_NAMED:
        return {}
    return {as_text(label): name for label, name in result.profiles.names.items()}


def columns(explorer: Explorer, state: State, find: str) -> str:
    table = explorer.loaded(state.table).table
    data = explorer.result(state).data if state.analysed else None
    cards, found = column_cards(table, data, state.settings, find)
    return _filled("columns.html", cards=cards, found=found)


def rows(explorer: Explorer, state: State, find: str) -> str:
    if not find.strip():
        return ""
    result = explorer.result(state)
    return _filled("rows.html", found=found_rows(result.data, explorer.added(state), find))


def _problem(explorer: Explorer, state: State, error: InputError, which: str | None) -> str:
    table = {"table": state.table, "new": state.new}.get(which or "")
    if table is None or table.file not in explorer.files:
        return _filled("problem.html", error=error, name="", which=None)
    offered = _reading(explorer, table)
    named = [key for key, control in offered.items() if f"“{control.label}" in str(error)]
    return _filled(
        "problem.html",
        error=error,
        name=explorer.files[table.file].name,
        which=which,
        values=table.reading,
        named={key: offered[key] for key in named},
        others={key: control for key, control in offered.items() if key not in named},
        readable=which == "table" and explorer.has_read(table),
    )


def _reading(explorer: Explorer, table: Table) -> dict[str, controls.Control]:
    """The controls that apply to this file."""
    offered, sheets = dict(controls.READING), explorer.files[table.file].sheets
    if len(sheets) < 2:
        del offered["sheet"]
    else:
        choices = dict(offered["sheet"].choices)
        choices.update((name, name) for name in sheets)
        offered["sheet"] = offered["sheet"]._replace(choices=choices)
    return offered


def _filled(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> Environment:
    """The report's templates, and ours."""
    loaders = [PackageLoader(__package__), PackageLoader("clustervet.render")]
    environment = page.environment().overlay(loader=ChoiceLoader(loaders))
    environment.globals = environment.globals | {"controls": controls, "downloads": downloads}
    return environment
