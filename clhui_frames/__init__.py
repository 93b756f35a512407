"""Cross-level high-utility itemset mining on pandas and Polars frames."""

from importlib import import_module
from typing import TYPE_CHECKING

# Each name is imported on first use: Numba, Polars and Matplotlib take a second to load, which
# `clhui --help` should not pay.
_MODULE_OF = {
    "Dataset": "api.dataset",
    "InputError": "errors",
    "TooManyResultsError": "errors",
    "association_rules": "api.questions",
    "explode_members": "analysis.members",
    "find_bundles": "api.questions",
    "measure_itemsets": "api.questions",
    "mine_clhui": "api.questions",
    "plot_itemsets": "export.plots",
    "plot_taxonomy": "export.plots",
    "plot_thresholds": "export.plots",
    "prepare": "api.questions",
    "read_results": "export.results",
    "read_spmf": "readers.spmf",
    "read_table": "readers.tables",
    "taxonomy_from_columns": "inputs.levels",
    "write_results": "export.results",
}
__all__ = list(_MODULE_OF)

if TYPE_CHECKING:
    from .analysis.members import explode_members as explode_members
    from .api.dataset import Dataset as Dataset
    from .api.questions import association_rules as association_rules
    from .api.questions import find_bundles as find_bundles
    from .api.questions import measure_itemsets as measure_itemsets
    from .api.questions import mine_clhui as mine_clhui
    from .api.questions import prepare as prepare
    from .errors import InputError as InputError
    from .errors import TooManyResultsError as TooManyResultsError
    from .export.plots import plot_itemsets as plot_itemsets
    from .export.plots import plot_taxonomy as plot_taxonomy
    from .export.plots import plot_thresholds as plot_thresholds
    from .export.results import read_results as read_results
    from .export.results import write_results as write_results
    from .inputs.levels import taxonomy_from_columns as taxonomy_from_columns
    from .readers.spmf import read_spmf as read_spmf
    from .readers.tables import read_table as read_table
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)

    def __dir__() -> list[str]:
        return __all__
