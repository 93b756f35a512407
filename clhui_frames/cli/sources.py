"""The command's files become sales to ask about."""

import logging
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from ..analysis.analyst import Analyst
from ..api.opening import open_sales
from ..errors import InputError
from ..frames.libraries import PolarsTable
from ..frames.tables import Table
from ..inputs.wide import as_long_table
from ..options import DataOptions, listed
from ..readers.baskets import BasketRows
from ..readers.dialect import Dialect, Hints
from ..readers.pieces import Piece, list_sales_files, open_sheets
from ..readers.sheets import Expected
from ..readers.spmf import read_spmf
from ..readers.tables import FileTable
from .arguments import given

CONNECT_SECONDS = 10


def read_sales(arguments: Namespace) -> tuple[Analyst, str]:
    """The data, and what to call the sales."""
    data, by = given(arguments, DataOptions), getattr(arguments, "by", None)
    sales, taxonomy = (_open_spmf if arguments.format == "spmf" else _open_tables)(arguments)
    return open_sales(sales, taxonomy, data, by), sales.name


@contextmanager
def scheduler(address: str | None) -> Iterator[None]:
    """Make a Dask client the default one, if one was asked for."""
    with ExitStack() as stack:
        if address is not None:
            if find_spec("distributed") is None:
                raise InputError('--scheduler needs Dask: install the "dask" extra.')
            from distributed import Client, LocalCluster

            target: Any = address
            if address == "local":
                workers = LocalCluster(
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address="127.0.0.1:0",
                    scheduler_kwargs={"dashboard": False},
                    silence_logs=logging.CRITICAL,
                )
                target = stack.enter_context(workers)
            try:
                stack.enter_context(Client(target, timeout=CONNECT_SECONDS))
            except (OSError, ValueError) as error:
                raise InputError(f"Cannot reach a Dask scheduler at {address!r}: {error}") from None
        yield


def _open_spmf(arguments: Namespace) -> tuple[Table, list[Table]]:
    if arguments.scheduler:
        raise InputError("--scheduler reads tables, not SPMF's format.")
    encoding = _dialect(arguments).encoding
    sales, taxonomy = read_spmf(arguments.sales, arguments.taxonomy or None, encoding=encoding)
    named: list[Table] = [] if taxonomy is None else [PolarsTable(taxonomy, arguments.taxonomy[0])]
    return PolarsTable(sales, arguments.sales[0]), named


def _open_tables(arguments: Namespace) -> tuple[Table, list[Table]]:
    options, dialect = DataOptions(**given(arguments, DataOptions)), _dialect(arguments)
    levels, is_wide = listed(options.levels), arguments.format == "wide"
    item = options.item or (levels[-1] if levels else "item")

    hints = Hints(dialect.separator, dialect.encoding, dialect.decimal)
    known = [[item, options.child], *([level] for level in levels or [options.parent])]
    taxonomies: list[Table] = [
        FileTable(open_sheets(source, known, hints), hints, has_integer_ids=True)
        for source in arguments.taxonomy
    ]

    tid = [] if is_wide and "tid" not in arguments else listed(options.tid)
    sales = _open_sales(arguments, [[name] for name in tid + [item] * (not is_wide)], dialect)
    if is_wide:
        sales = as_long_table(sales, options, getattr(arguments, "by", None), flags_only=False)
    return sales, taxonomies


def _open_sales(arguments: Namespace, expected: Expected, dialect: Dialect) -> Table:
    has_basket_rows = arguments.format == "baskets"
    if has_basket_rows:
        expected, dialect = [], replace(dialect, header=False)
    if arguments.scheduler:
        from ..engine.cluster.files import PartitionedFiles

        return PartitionedFiles(arguments.sales, expected, dialect, has_basket_rows=has_basket_rows)
    if has_basket_rows:
        files = list_sales_files(arguments.sales, expected, dialect)
        return BasketRows(list(map(Piece, files)), dialect, has_integer_ids=True)
    return FileTable(open_sheets(arguments.sales, expected, dialect), dialect, has_integer_ids=True)


def _dialect(arguments: Namespace) -> Dialect:
    return Dialect(**given(arguments, Dialect))
