"""Files as people save them, read as one table."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import polars as pl

from ..errors import InputError
from ..frames.findings import Findings, name_of
from ..frames.libraries import remember_files
from ..frames.names import united
from ..frames.parsing import Request
from ..frames.sheets import ORIGIN, Sheet
from ..frames.tables import Table
from ..options import Names, StorageOptions, listed
from .dialect import Dialect
from .files import DataFile
from .headers import Expected
from .paths import Source, refuse_changed
from .pieces import list_sales_files, sheets_of

# As Spark, Dask, Hive, DuckDB, Polars and PyArrow name the parts of one table.
_PART = re.compile(r"part[-.]|\d{6}_\d|data_\d+\.p|0\d{7}\.p|[\da-f]{32}-\d")


def read_table(
    source: Source,
    *,
    ids: Names = (),
    amounts: Names = (),
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    sheet: Names | None = None,
    header: bool = True,
    required: Names = (),
    skip_incomplete: bool = False,
    storage_options: StorageOptions = None,
) -> pl.DataFrame:
    """Read named columns of CSV, JSON, Excel or Parquet files: ids as typed, amounts as numbers.

    The header is the row that has those names, whatever their case. The columns come back under
    the names given. Empty cells are null, and empty rows are dropped.

    Args:
        source: A file, folder or glob, as a path or a URL, or a list of them.
        ids: Columns to keep as they are typed: baskets, items, categories, names.
        amounts: Columns to read as numbers, such as `1.234,50 €` or `(3.50)`.
        separator: Between cells, where it is not one of `,` `;` tab `|`.
        encoding: Where it is not UTF-8, UTF-16 or Windows-1252.
        decimal: The decimal mark, where a column such as `1,234` fits both.
        sheet: The sheet or sheets, where several of a workbook have the columns.
        header: False for files with no header. Their columns are `column_1`, `column_2` and so on.
        required: Columns that no row may leave empty. The error gives the line numbers.
        skip_incomplete: Drop such rows instead, with a warning. By default all columns count.
        storage_options: The login and the like, for a URL.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("till.csv").write_text("Receipt;Article;Total\\n1;007;1.234,50\\n")
        >>> read_table("till.csv", ids=["receipt", "article"], amounts="total").rows()
        [('1', '007', 1234.5)]
    """
    ids, amounts, required = listed(ids), listed(amounts), listed(required)
    names = list(dict.fromkeys([*ids, *amounts]))
    if not names:
        raise InputError("Name the columns to read, with ids= and amounts=.")
    dialect = Dialect(separator, encoding, decimal, sheet, header, skip_incomplete, storage_options)
    table = open_table(source, [[name] for name in names + required], dialect)
    column = {name: table.require(name, "ids= or amounts") for name in names + required}
    rows, findings = table.lines(
        Request(
            [column[name] for name in ids + required],
            [column[name] for name in amounts],
            others=[ORIGIN] * bool(table.origins),
            filled=[column[name] for name in required or (names if skip_incomplete else [])],
        )
    )
    (findings + Findings(table.doubts)).report()
    return remember_files(pl.DataFrame({name: rows[column[name]] for name in names}), table, rows)


def open_table(source: Source, expected: Expected, dialect: Dialect, **traits: Any) -> Table:
    files = list_sales_files(source, expected, dialect)
    return table_of(files, sheets_of(files, expected, dialect), dialect, **traits)


def table_of(
    files: Sequence[DataFile], sheets: Sequence[Sheet], dialect: Dialect, **traits: Any
) -> Table:
    name = name_of(list(map(str, files)))
    filled = [sheet for sheet in sheets if sheet.columns]  # an empty JSON array has none
    if not filled:
        raise InputError(f"{name} is empty.")
    # The parts of one table may share baskets in any way.
    own = [file for file in files if not (file.folders or _PART.match(file.place.name))]
    origins: Any = None
    if own and (len(own) > 1 or len(sheets) > len(files)) and own[0].format != "delta":
        origins = "tables" if own[0].format == "parquet" else "exports"
    return Table(
        name,
        filled,
        is_file=True,
        origins=origins,
        folders=united([list(file.folders) for file in files]),
        skip_incomplete=dialect.skip_incomplete,
        refuse_changed=partial(refuse_changed, files),
        **traits,
    )
