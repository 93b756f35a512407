"""Results to and from files, by extension."""

import io
from pathlib import Path

import polars as pl

from ..core.threads import refuse_fork
from ..errors import InputError
from ..readers.files import DataFile, unreadable
from ..readers.paths import PathLike
from ..results.about import Facts
from ..results.result import Result
from .atomic import check_writable, replacing
from .csv_results import read_csv, write_csv
from .spmf_results import read_spmf_results, write_spmf_results

EXTENSIONS = (".csv", ".parquet", ".xlsx", ".txt", ".html")


def write_file(result: Result, path: Path, read: Facts, *, decimal_comma: bool) -> None:
    """In any format but the page's, which `Page` writes."""
    extension = path.suffix.lower()
    with replacing(path) as file:
        if extension == ".csv":
            write_csv(result, file, decimal_comma=decimal_comma, bom=True)
            return
        # The libraries would report a full disk in errors of their own, some while being freed.
        content = io.BytesIO()
        match extension:
            case ".parquet":
                result.rows.write_parquet(content)
            case ".txt":
                write_spmf_results(result.rows, content)
            case ".xlsx":
                from .excel_results import write_excel

                write_excel(result, content, read)
        file.write(content.getbuffer())


def read_results(path: PathLike) -> pl.DataFrame:
    """Read what `write_results` wrote, as a Polars frame. SPMF's lines have no `levels`.

    Examples:
        >>> import polars as pl
        >>> sales = pl.DataFrame({"tid": 1, "item": ["tea", "jam"], "qty": [2, 4]})
        >>> write_results(mine_clhui(sales, top_k=1), "best.xlsx")
        >>> read_results("best.xlsx").rows()
        [(['jam', 'tea'], 6, [1, 1])]
    """
    refuse_fork()
    path = Path(path).expanduser()
    try:
        match path.suffix.lower():
            case ".csv":
                return read_csv(path)
            case ".parquet":
                return pl.read_parquet(path, glob=False)
            case ".txt":
                return read_spmf_results(DataFile(path, "text"))
            case ".xlsx":
                from .excel_results import read_excel

                return read_excel(path)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise unreadable(path, error) from None
    raise InputError(f"Results are read from {', '.join(EXTENSIONS[:-1])}, not from {path.name!r}.")


def check_destination(path: Path) -> str:
    """The extension of a path that results can be written to."""
    extension = path.suffix.lower()
    if extension not in EXTENSIONS:
        raise InputError(f"Cannot write {path}: end its name in one of {', '.join(EXTENSIONS)}.")
    check_writable(path)
    return extension
