"""Results to and from files, by extension."""

import io

import polars as pl

from ..errors import InputError
from ..options import StorageOptions
from ..readers.files import unreadable
from ..readers.paths import one_file
from ..readers.places import PathLike, Place
from ..results.about import Facts
from ..results.result import Result
from .atomic import check_writable, replacing
from .csv_results import read_csv, write_csv
from .spmf_results import read_spmf_results, write_spmf_results

EXTENSIONS = (".csv", ".parquet", ".xlsx", ".txt", ".html")


def write_file(result: Result, place: Place, read: Facts, *, decimal_comma: bool) -> None:
    """In any format but the page's, which `Page` writes."""
    with replacing(place) as file:
        match place.suffix:
            case ".csv":
                write_csv(result, file, decimal_comma=decimal_comma, bom=True)
            case ".xlsx":
                from .excel_results import write_excel

                write_excel(result, file, read)
            case ".txt":
                write_spmf_results(result.rows, file)
            case _:  # Polars would report a full disk in an error of its own
                result.rows.write_parquet(content := io.BytesIO())
                file.write(content.getbuffer())


def read_results(path: PathLike, *, storage_options: StorageOptions = None) -> pl.DataFrame:
    """Read what `write_results` wrote, as a Polars frame. SPMF's lines have no `levels`.

    Examples:
        >>> import polars as pl
        >>> sales = pl.DataFrame({"tid": 1, "item": ["tea", "jam"], "qty": [2, 4]})
        >>> write_results(mine_clhui(sales, top_k=1), "best.xlsx")
        >>> read_results("best.xlsx").rows()
        [(['jam', 'tea'], 6, [1, 1])]
    """
    file = one_file(path, storage_options, "A result")
    try:
        match file.place.suffix:
            case ".csv":
                return read_csv(file)
            case ".parquet":
                return pl.read_parquet(file.source(), glob=False)
            case ".txt":
                return read_spmf_results(file)
            case ".xlsx":
                from .excel_results import read_excel

                return read_excel(file)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise unreadable(file, error) from None
    raise InputError(
        f"Results are read from {', '.join(EXTENSIONS[:-1])}, not from {file.place.name!r}."
    )


def destination(path: PathLike, storage_options: StorageOptions) -> Place:
    """A place that results can be written to."""
    place = Place.of(path, storage_options)
    if place.suffix not in EXTENSIONS:
        raise InputError(f"Cannot write {place}: end its name in one of {', '.join(EXTENSIONS)}.")
    check_writable(place)
    return place
