"""The front door: the public API, jobs that span packages, and the command line.

Each name is imported on first use, so that a command pays only for the libraries that it needs.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analytics.estimators import Preparer, Selector
    from analytics.mine import mine
    from cbr.casebase import CaseBase
    from nlp.reading import assertion, extract
    from oncochart.analysis import associate
    from oncochart.api import Warehouse, open
    from oncochart.cluster import dask_cluster
    from oncochart.extraction import extract_files
    from oncochart.loading import draft
    from oncochart.preparation import prepare
    from oncochart.scoring import predict_pirads, train_pirads
    from oncochart.validation import validate
    from warehouse.errors import BusyError, InputError, OncochartError

__all__ = [
    "BusyError",
    "CaseBase",
    "InputError",
    "OncochartError",
    "Preparer",
    "Selector",
    "Warehouse",
    "assertion",
    "associate",
    "dask_cluster",
    "draft",
    "extract",
    "extract_files",
    "mine",
    "open",
    "predict_pirads",
    "prepare",
    "train_pirads",
    "validate",
]

_HOMES = {
    "analytics.estimators": ["Preparer", "Selector"],
    "analytics.mine": ["mine"],
    "cbr.casebase": ["CaseBase"],
    "nlp.reading": ["assertion", "extract"],
    "oncochart.analysis": ["associate"],
    "oncochart.api": ["Warehouse", "open"],
    "oncochart.cluster": ["dask_cluster"],
    "oncochart.extraction": ["extract_files"],
    "oncochart.loading": ["draft"],
    "oncochart.preparation": ["prepare"],
    "oncochart.scoring": ["predict_pirads", "train_pirads"],
    "oncochart.validation": ["validate"],
    "warehouse.errors": ["BusyError", "InputError", "OncochartError"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(module), name)
    raise AttributeError(f"module 'oncochart' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
