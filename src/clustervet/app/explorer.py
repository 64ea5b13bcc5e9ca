"""From a tab's state to its results, of which the recent ones are kept."""

from dataclasses import replace

import pandas as pd

from clustervet.analysis import Analysis, analyze, recluster
from clustervet.app.files import Files
from clustervet.app.recent import Recent
from clustervet.app.state import State, Table
from clustervet.files.loaded import Loaded
from clustervet.model.assignment import Assignment

_MOST_TABLES, _MOST_RESULTS, _MOST_CELLS = 8, 30, 50_000_000
_AFTER_THE_SEARCH = ("k", "method", "names")


class Explorer:
    def __init__(self) -> None:
        self.files = Files()
        self._tables: Recent[str, Loaded] = Recent(_MOST_TABLES, _MOST_CELLS)
        self._results: Recent[str, Analysis] = Recent(_MOST_RESULTS, _MOST_CELLS)
        self._added: Recent[str, pd.DataFrame] = Recent(1)

    def loaded(self, table: Table) -> Loaded:
        if (loaded := self._tables.get(repr(table))) is None:
            loaded = self.files[table.file].load(table.reading)
            self._tables.put(repr(table), loaded, loaded.table.size)
        return loaded

    def has_read(self, table: Table) -> bool:
        return self._tables.get(repr(table)) is not None

    def result(self, state: State) -> Analysis:
        key = repr((state.table, state.settings))
        if (result := self._results.get(key)) is None:
            result = self._analysed(state)
            self._results.put(key, result, result.data.table.size)
        return result

    def _analysed(self, state: State) -> Analysis:
        late = {name: v for name, v in state.settings.items() if name in _AFTER_THE_SEARCH}
        early = {name: v for name, v in state.settings.items() if name not in late}
        if late and "labels" not in early:
            return recluster(self.result(replace(state, settings=early)), **late)
        loaded = self.loaded(state.table)
        return analyze(loaded.with_matrix(loaded.table), **state.settings)

    def added(self, state: State) -> pd.DataFrame:
        """The result's columns for each row, kept while the user types a row's name."""
        key = repr((state.table, state.settings))
        if (frame := self._added.get(key)) is None:
            self._added.put(key, frame := self.result(state).to_frame())
        return frame

    def assigned(self, state: State, new: Table) -> Assignment:
        loaded = self.loaded(new)
        return self.result(state).model.assign(loaded.with_matrix(loaded.table))
