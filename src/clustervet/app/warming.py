"""Compiling and importing while the user is still choosing a file."""

from clustervet.app import views
from clustervet.app.explorer import Explorer
from clustervet.app.files import example_file
from clustervet.app.state import State, Table


def warm_up() -> None:
    explorer = Explorer()
    table = Table(explorer.files.add(example_file("wine")))
    for settings in {"truth": "cultivar"}, {"columns": ["alcohol", "hue"], "k": 4}:
        views.answer(explorer, state := State(table, settings), [])
        views.report(explorer, state)
