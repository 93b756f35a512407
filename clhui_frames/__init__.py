"""Cross-level high-utility itemset mining on pandas and Polars frames."""

from importlib import import_module
from typing import TYPE_CHECKING

# Each name is imported on first use: Numba, Polars and Matplotlib take a second to load, which
# `clhui --help` should not pay.
_MODULE_OF = {
    "Dataset": "dataset",
    "InputError": "errors",
    "TooManyResultsError": "errors",
    "association_rules": "mining",
    "explode_members": "results.members",
    "find_bundles": "mining",
    "measure_itemsets": "mining",
    "mine_clhui": "mining",
    "plot_itemsets": "plots",
    "plot_taxonomy": "plots",
    "plot_thresholds": "plots",
    "prepare": "mining",
    "read_results": "files.results",
    "read_spmf": "files.spmf",
    "read_table": "files.tables",
    "taxonomy_from_columns": "inputs.levels",
    "write_results": "files.results",
}
__all__ = list(_MODULE_OF)

if TYPE_CHECKING:
    from .dataset import Dataset as Dataset
    from .errors import InputError as InputError
    from .errors import TooManyResultsError as TooManyResultsError
    from .files.results import read_results as read_results
    from .files.results import write_results as write_results
    from .files.spmf import read_spmf as read_spmf
    from .files.tables import read_table as read_table
    from .inputs.levels import taxonomy_from_columns as taxonomy_from_columns
    from .mining import association_rules as association_rules
    from .mining import find_bundles as find_bundles
    from .mining import measure_itemsets as measure_itemsets
    from .mining import mine_clhui as mine_clhui
    from .mining import prepare as prepare
    from .plots import plot_itemsets as plot_itemsets
    from .plots import plot_taxonomy as plot_taxonomy
    from .plots import plot_thresholds as plot_thresholds
    from .results.members import explode_members as explode_members
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)

    def __dir__() -> list[str]:
        return __all__
