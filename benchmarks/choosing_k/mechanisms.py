"""Switches for the parts of the search, by patching: the product has none."""

import sys
from typing import get_args

import numpy as np

import clustervet.selection.choice  # noqa: F401
from clustervet.selection.sample import Rivals
from clustervet.valleys import thresholds
from clustervet.valleys.valley import Reason, Valley

# The name that each step goes by in the code, and what stands in for it.
STEPS = {
    "scatter": ("scattered_rows", lambda X, _: np.zeros(len(X), bool)),
    "islands": ("islands", lambda X, _: [np.arange(len(X))]),
    "moats": ("moat_between", lambda *_: Valley("moat")),
    "two bumps": ("two_bumps", lambda *_: 0.0),
    "necks": ("path_valley", lambda *_: Valley("line")),
    "gaps": ("_thinning", lambda *_: 0.0),
    "relief": ("RELIEF", {np.inf: 0.0}),
    "recutting": ("_MOST_RECUTS", 1),
    "fine cells": ("_ROWS_PER_FINE_COLUMN", np.inf),
    "whitening": ("whitened", lambda _: None),
    "flattest direction": ("ROWS_PER_DIRECTION", np.inf),
    "single columns": ("columns_with_valleys", lambda _: []),
    "pair's axes": ("_ROWS_PER_LINE_COLUMN", 1e-9),
    "squashed columns": ("SQUASHED", 0.0),
    "catch-alls": ("without_catch_alls", lambda X, _, pieces: dict(enumerate(pieces))),
    "sheets": ("is_curved_sheet", lambda _: False),
    "bells": ("by_bells", lambda *_: Rivals()),
    "vote": ("by_vote", lambda *_: Rivals()),
    "crowding": ("_crowding", lambda *_: 1.0),
    "curves": ("has_curves", lambda *_: False),
    "burden": ("_burden", lambda *_: 0.0),
}
NAMES = [*get_args(Reason), *STEPS]


def replace(name, value):
    """In every module of the search that has the name, since each imports its own."""
    homes = [
        module
        for path, module in sys.modules.items()
        if path.startswith(("clustervet.valleys.", "clustervet.selection."))
        and name in vars(module)
    ]
    assert homes, f"The search has no {name}."
    for module in homes:
        setattr(module, name, value)


def switch_off(name):
    if name in STEPS:
        replace(*STEPS[name])
        return
    adjusted = Valley.adjusted
    Valley.adjusted = lambda valley, why, amount: adjusted(valley, why, amount * (why != name))


def set_threshold(believed):
    """The evidence that a valley needs. The thresholds that are tied to it move as far."""
    shift = believed - thresholds.BELIEVED
    for name in ("BELIEVED", "NEEDED_IN_OTHER_VIEWS", "SUSPECTED", "ACCEPTED"):
        replace(name, getattr(thresholds, name) + shift)
