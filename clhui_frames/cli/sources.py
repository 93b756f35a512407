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
from ..errors import InputError, counted
from ..frames.findings import name_of
from ..frames.libraries import as_table
from ..frames.tables import Table
from ..inputs.trading_days import TRADING_DAY
from ..inputs.wide import as_long_table
from ..options import DataOptions, listed
from ..readers.baskets import basket_table
from ..readers.dialect import Dialect, Hints
from ..readers.headers import Expected
from ..readers.partitions import in_wanted_partitions
from ..readers.paths import list_files
from ..readers.pieces import Piece, sheets_of, without_copies
from ..readers.places import Place
from ..readers.spmf import read_spmf
from ..readers.tables import open_table, table_of
from .arguments import given
from .exports import is_export, open_export

CONNECT_SECONDS = 10


def read_sales(arguments: Namespace) -> tuple[Analyst, str]:
    """The data, and what to call the sales."""
    data, by = given(arguments, DataOptions), getattr(arguments, "by", None)
    sales, taxonomy = (_open_spmf if arguments.format == "spmf" else _open_tables)(arguments)
    if is_export(sales, arguments):
        sales, taxonomy, keywords = open_export(sales, taxonomy, arguments, _dialect(arguments))
        data = keywords | data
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
    dialect = _dialect(arguments)
    sales, taxonomy = read_spmf(
        arguments.sales,
        arguments.taxonomy or None,
        encoding=dialect.encoding,
        storage_options=dialect.storage_options,
    )
    names = [str(Place.of(source)) for source in [*arguments.sales, *arguments.taxonomy]]
    tables = [] if taxonomy is None else [as_table(taxonomy, names[-1])]
    return as_table(sales, names[0]), tables


def _open_tables(arguments: Namespace) -> tuple[Table, list[Table]]:
    options, dialect = DataOptions(**given(arguments, DataOptions)), _dialect(arguments)
    levels, is_wide = listed(options.levels), arguments.format == "wide"
    item = options.item or (levels[-1] if levels else "item")

    hints = Hints.of(dialect)
    known = [[item, options.child], *([level] for level in levels or [options.parent])]
    taxonomies: list[Table] = [
        open_table(source, known, hints, has_integer_ids=True) for source in arguments.taxonomy
    ]

    tid = [] if is_wide and "tid" not in arguments else listed(options.tid)
    tid = [name for name in tid if name != TRADING_DAY]
    sales = _open_sales(
        arguments, options, [[name] for name in tid + [item] * (not is_wide)], dialect
    )
    if is_wide:
        sales = as_long_table(sales, options, getattr(arguments, "by", None), flags_only=False)
    return sales, taxonomies


def _open_sales(
    arguments: Namespace, options: DataOptions, expected: Expected, dialect: Dialect
) -> Table:
    has_basket_rows = arguments.format == "baskets"
    if has_basket_rows:
        expected, dialect = [], replace(dialect, header=False)
    found = files = list_files(arguments.sales, dialect.storage_options)
    if arguments.format == "table" and arguments.command != "summary":  # which counts all lines
        files = in_wanted_partitions(found, options, expected, dialect)
    files = without_copies(files, expected, dialect)
    if arguments.scheduler:
        from ..engine.cluster.files import baskets_in_parts, table_in_parts

        if has_basket_rows:
            return baskets_in_parts(files, dialect)
        table = table_in_parts(files, expected, dialect)
    elif has_basket_rows:
        return basket_table(list(map(Piece, files)), dialect, has_integer_ids=True)
    else:
        sheets = sheets_of(files, expected, dialect)
        table = table_of(files, sheets, dialect, has_integer_ids=True)
    if unopened := len(found) - len(files):
        remark = f"{counted(unopened, 'file')}, in partitions that a condition rules out"
        return replace(table, name=name_of(list(map(str, found))), remarks={"not opened": remark})
    return table


def _dialect(arguments: Namespace) -> Dialect:
    return Dialect(**given(arguments, Dialect))
