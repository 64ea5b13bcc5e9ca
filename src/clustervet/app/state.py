"""What one tab shows. The tab keeps it and sends it along, so a reload or Back restores it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from clustervet.analysis import analyze
from clustervet.analysis.options import given_options
from clustervet.app.controls import KEYWORDS, MARKS, READING, ROLES, applies
from clustervet.errors import InputError
from clustervet.features.prepared import Prepared

_SINGLE = ("truth", "weights")


@dataclass(frozen=True)
class Table:
    """A held file, and the options with which it is read."""

    file: str
    reading: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, sent: Mapping[str, Any]) -> Self:
        reading = _checked(sent.get("reading", {}), tuple(READING))
        defaults = {name: next(iter(READING[name].choices), None) for name in reading}
        return cls(str(sent["file"]), {n: v for n, v in reading.items() if v is not defaults[n]})


@dataclass(frozen=True)
class State:
    """`settings` are keywords of `analyze`, and `new` is a table to assign.

    A table that is not `analysed` shows only its columns, for when the defaults fail on it.
    """

    table: Table
    settings: dict[str, Any] = field(default_factory=dict)
    new: Table | None = None
    analysed: bool = True

    @classmethod
    def of(cls, sent: Mapping[str, Any]) -> Self:
        settings = _tidied(_checked(sent.get("settings", {}), KEYWORDS))
        new = Table.of(sent["new"]) if sent.get("new") else None
        return cls(Table.of(sent["table"]), settings, new, bool(sent.get("analysed", True)))

    def with_role(self, column: str, role: str | None) -> Self:
        """With no role, the preparation decides."""
        names = {key: [n for n in named_in(self.settings, key) if n != column] for key in ROLES}
        if "columns" in self.settings and not names["columns"] and role != "columns":
            raise InputError(f"{column!r} is the last column in use. Use another one first.")
        kept = {"columns": MARKS, "describe": ["categorical"]}.get(role or "", [])
        for key in MARKS.keys() - kept:
            names[key] = [name for name in named_in(self.settings, key) if name != column]
        if role in _SINGLE:
            names["ignore"] += names[role]
        if role is not None:
            names[role].append(column)
        return self.with_settings(
            {key: v[-1] if v and key in _SINGLE else v for key, v in names.items()}
        )

    def with_mark(self, column: str, mark: str, on: bool, data: Prepared | None) -> Self:
        names = {key: [n for n in named_in(self.settings, key) if n != column] for key in MARKS}
        changes: dict[str, Any] = names | {mark: names[mark] + [column] * on}
        if mark == "log" and not on and data is not None and "scale" not in self.settings:
            # Only the automatic scale takes logs unasked.
            others = [name for name in data.logged if name != column]
            changes |= {"scale": data.scale, "log": others}
        return self.with_settings(changes)

    def with_settings(self, changes: Mapping[str, Any]) -> Self:
        """Names, and rows assigned, belong to the clusters that they were given for."""
        settings = _tidied(self.settings | {"names": None} | _checked(changes, KEYWORDS))
        return replace(self, settings=settings, new=None, analysed=True)


def _checked(values: Mapping[str, Any], known: tuple[str, ...]) -> dict[str, Any]:
    """The values in the order of `known`, so that equal states look alike."""
    if unknown := values.keys() - known:
        raise InputError(f"The app has no setting {min(unknown)!r}.")
    return {name: values[name] for name in known if name in values}


def _tidied(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Without defaults, and without what does not apply."""
    labelled = bool(settings.get("labels"))
    given = {n: v for n, v in settings.items() if applies(n, labelled) and v not in ([], "")}
    return _checked(given_options(analyze, given), KEYWORDS)


def named_in(settings: Mapping[str, Any], keyword: str) -> list[str]:
    names = settings.get(keyword, [])
    return [names] if isinstance(names, str) else list(names)


def role_of(column: str, data: Prepared | None, settings: Mapping[str, Any]) -> str:
    """The role that was chosen, or else the one that the preparation gave."""
    chosen = next((role for role in ROLES if column in named_in(settings, role)), None)
    if chosen or data is None:
        return chosen or "ignore"
    if column in data.skipped:
        return "describe" if column in data.described else "ignore"
    return "columns"
