"""What the page's controls do to a state."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from clustervet.app.controls import MARKS, READING, ROLES
from clustervet.app.explorer import Explorer
from clustervet.app.state import State, Table, named_in
from clustervet.errors import InputError
from clustervet.wording import option

# Choices that cannot stand together. The later one wins.
_CLASHES = [
    ("method", "hdbscan", "k", None),
    ("metric", "gower", "scale", "auto"),
    ("metric", "precomputed", "scale", "auto"),
]


def changed(state: State, change: Mapping[str, Any], explorer: Explorer) -> State:
    """A change is a column's role or mark, some settings, or settings as they were typed.

    "close" puts away the rows assigned.
    """
    if "close" in change:
        return replace(state, new=None)
    if "role" in change:
        return _with_role(state, str(change["column"]), change["role"], explorer)
    if "mark" in change:
        data = None if change["on"] or not state.analysed else explorer.result(state).data
        return state.with_mark(str(change["column"]), change["mark"], bool(change["on"]), data)
    typed = {name: _read(name, value) for name, value in change.get("typed", {}).items()}
    settings = {**change.get("settings", {}), **typed}
    if reading := {name: settings.pop(name) for name in READING if name in settings}:
        table = Table.of({"file": state.table.file, "reading": state.table.reading | reading})
        return State(table)
    # A remedy's columns join those that have the role, or the mark, already.
    for key in [key for key in settings if key in ROLES | MARKS]:
        for column in named_in(settings, key):
            state = (
                state.with_role(column, key)
                if key in ROLES
                else state.with_mark(column, key, True, None)
            )
        del settings[key]
    for key, value, other, default in _CLASHES:
        if settings.get(key) == value:
            settings[other] = default
        elif settings.get(other) not in (None, "", default) and state.settings.get(key) == value:
            settings[key] = "auto"
    return state.with_settings(settings)


def _with_role(state: State, column: str, role: str, explorer: Explorer) -> State:
    if role not in ROLES:
        raise InputError(f"Unknown role {role!r}.")
    if role != "columns" or "columns" in state.settings or not state.analysed:
        return state.with_role(column, role)
    state = state.with_role(column, None)
    data = explorer.result(state).data
    if column not in data.skipped:
        return state
    if data.embedding is not None:
        raise InputError(f"The clusters rest on {data.embedding.what}, so no column can be added.")
    # Naming one column to use leaves out the rest, so they are all named.
    state = state.with_settings({"columns": data.used, "describe": data.described})
    return state.with_role(column, role)


def _read(keyword: str, typed: Any) -> object:
    if not isinstance(typed, str) or not (text := typed.strip()):
        return typed
    if keyword == "missing_codes":
        return text.replace("−", "-").replace(",", " ").split()
    if keyword not in ("k", "k_max"):
        return text
    if not text.isdecimal():
        raise InputError(f"{option(keyword)} takes a whole number, not {text!r}.")
    return int(text)
