"""The command's files become a Dataset."""

import logging
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any

from ..api.dataset import Dataset
from ..api.opening import open_dataset
from ..errors import InputError
from ..frames.tables import PolarsTable, Table
from ..inputs.layout import find_layout
from ..options import DataOptions, listed
from ..readers.dialect import Dialect, Hints
from ..readers.sheets import MissingColumnsError
from ..readers.spmf import read_spmf
from ..readers.tables import FileTable, open_sheets
from .arguments import given

CONNECT_SECONDS = 10


def read_dataset(arguments: Namespace) -> tuple[Dataset[Any], str]:
    """The data, and what to call the sales."""
    data, by = given(arguments, DataOptions), getattr(arguments, "by", None)
    sales, taxonomy = (_open_spmf if arguments.format == "spmf" else _open_tables)(arguments)
    return open_dataset(sales, taxonomy, data, by), sales.name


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


def _open_spmf(arguments: Namespace) -> tuple[Table, Table | None]:
    if arguments.scheduler:
        raise InputError("--scheduler reads tables, not SPMF's format.")
    sales, taxonomy = read_spmf(arguments.sales, arguments.taxonomy)
    named = None if taxonomy is None else PolarsTable(taxonomy, arguments.taxonomy)
    return PolarsTable(sales, arguments.sales[0]), named


def _open_tables(arguments: Namespace) -> tuple[Table, Table | None]:
    options, dialect = (
        DataOptions(**given(arguments, DataOptions)),
        Dialect(**given(arguments, Dialect)),
    )
    levels = listed(options.levels)
    item = options.item or (levels[-1] if levels else "item")
    taxonomy = None
    if arguments.taxonomy is not None:
        hints = Hints(dialect.separator, dialect.encoding, dialect.decimal)
        keys = [[item, options.child]] if levels else [[options.child], [options.parent]]
        expected = keys + [[level] for level in levels]
        with _naming("--levels and --item" if levels else "--child and --parent, or --levels"):
            sheets = open_sheets(arguments.taxonomy, expected, hints)
        taxonomy = FileTable(sheets, hints, has_integer_ids=True)

    expected = [[name] for name in [*listed(options.tid), item]]
    with _naming("--tid and --item (SPMF's files need --format spmf)"):
        sales = _open_sales(arguments, expected, dialect)
    layout = find_layout(sales, taxonomy, options, getattr(arguments, "by", None)).sales
    sales.required = [*layout.tid, layout.item, *layout.factors]
    return sales, taxonomy


def _open_sales(arguments: Namespace, expected: Sequence[Sequence[str]], dialect: Dialect) -> Any:
    if arguments.scheduler:
        from ..engine.cluster.files import PartitionedFiles

        return PartitionedFiles(arguments.sales, expected, dialect)
    return FileTable(open_sheets(arguments.sales, expected, dialect), dialect, has_integer_ids=True)


@contextmanager
def _naming(flags: str) -> Iterator[None]:
    try:
        yield
    except MissingColumnsError as error:
        raise InputError(f"{error} Name the right ones with {flags}.") from None
