"""Cross-level high-utility itemset mining on pandas and Polars frames."""

from importlib import import_module
from typing import TYPE_CHECKING

from .version import __version__ as __version__

# Each name is imported on first use: Numba, Polars and Matplotlib take a second to load, which
# `clhui --help` should not pay.
_MODULE_OF = {
    "Dataset": "api.dataset",
    "InputError": "errors",
    "InputWarning": "errors",
    "Page": "export.page.document",
    "TooManyResultsError": "errors",
    "association_rules": "api.questions",
    "compare_itemsets": "api.follow_ups",
    "cover_itemsets": "api.plans",
    "explain_bundle": "api.follow_ups",
    "explode_members": "api.results",
    "explore": "api.follow_ups",
    "find_baskets": "api.follow_ups",
    "find_bundles": "api.questions",
    "find_companions": "api.follow_ups",
    "find_customers": "api.plans",
    "from_wide": "api.tables",
    "measure_itemsets": "api.questions",
    "mine_clhui": "api.questions",
    "plot_changes": "api.plots",
    "plot_itemsets": "api.plots",
    "plot_taxonomy": "api.plots",
    "plot_thresholds": "api.plots",
    "plot_trends": "api.plots",
    "prepare": "api.questions",
    "read_baskets": "readers.baskets",
    "read_export": "readers.exports",
    "read_results": "export.formats",
    "read_spmf": "readers.spmf",
    "read_table": "readers.tables",
    "taxonomy_from_columns": "api.tables",
    "write_results": "api.results",
}
__all__ = [
    "Dataset",
    "InputError",
    "InputWarning",
    "Page",
    "TooManyResultsError",
    "association_rules",
    "compare_itemsets",
    "cover_itemsets",
    "explain_bundle",
    "explode_members",
    "explore",
    "find_baskets",
    "find_bundles",
    "find_companions",
    "find_customers",
    "from_wide",
    "measure_itemsets",
    "mine_clhui",
    "plot_changes",
    "plot_itemsets",
    "plot_taxonomy",
    "plot_thresholds",
    "plot_trends",
    "prepare",
    "read_baskets",
    "read_export",
    "read_results",
    "read_spmf",
    "read_table",
    "taxonomy_from_columns",
    "write_results",
]

if TYPE_CHECKING:
    from .api.dataset import Dataset
    from .api.follow_ups import (
        compare_itemsets,
        explain_bundle,
        explore,
        find_baskets,
        find_companions,
    )
    from .api.plans import cover_itemsets, find_customers
    from .api.plots import plot_changes, plot_itemsets, plot_taxonomy, plot_thresholds, plot_trends
    from .api.questions import (
        association_rules,
        find_bundles,
        measure_itemsets,
        mine_clhui,
        prepare,
    )
    from .api.results import explode_members, write_results
    from .api.tables import from_wide, taxonomy_from_columns
    from .errors import InputError, InputWarning, TooManyResultsError
    from .export.formats import read_results
    from .export.page.document import Page
    from .readers.baskets import read_baskets
    from .readers.exports import read_export
    from .readers.spmf import read_spmf
    from .readers.tables import read_table
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)

    def __dir__() -> list[str]:
        return __all__
