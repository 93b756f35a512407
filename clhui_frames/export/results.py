"""Results to and from files, by extension."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from ..errors import InputError
from ..frames.kinds import read_frame
from ..frames.tables import Frame
from ..readers.paths import PathLike, unreadable
from ..readers.spmf import read_spmf_results, write_spmf_results
from .atomic import check_writable, replacing
from .csv_results import read_csv, write_csv

if TYPE_CHECKING:
    from ..api.dataset import Dataset

EXTENSIONS = (".csv", ".parquet", ".xlsx", ".txt", ".html")


def write_results(
    result: Frame,
    path: PathLike,
    *,
    decimal_comma: bool = False,
    dataset: "Dataset | None" = None,
    settings: Mapping[str, object] | None = None,
) -> None:
    """Write a result as .csv, .parquet, .xlsx, SPMF's lines (.txt) or a report (.html).

    An earlier file at that path stays intact until the new one is complete.

    Args:
        result: A frame from any function of this package.
        path: Its extension chooses the format.
        decimal_comma: Write CSV for an Excel that has decimal commas: `84,5` and `;` between cells.
        dataset: For a report, the `prepare`d data. It adds the summary and the taxonomy's plot.
        settings: For a report, the settings to list.
    """
    path = Path(path).expanduser()
    extension = check_destination(path)
    frame, _ = read_frame(result)
    with replacing(path) as draft:
        match extension:
            case ".csv":
                with draft.open("wb") as file:
                    write_csv(frame, file, decimal_comma=decimal_comma, bom=True)
            case ".parquet":
                frame.write_parquet(draft)
            case ".txt":
                write_spmf_results(frame, draft)
            case ".xlsx":
                from .excel_results import write_excel

                write_excel(frame, draft)
            case ".html":
                from .report import render_report

                draft.write_text(render_report(frame, dataset, settings or {}), encoding="utf-8")


def read_results(path: PathLike) -> pl.DataFrame:
    """Read what `write_results` wrote, as a Polars frame. SPMF's lines have no `levels`."""
    path = Path(path).expanduser()
    try:
        match path.suffix.lower():
            case ".csv":
                return read_csv(path)
            case ".parquet":
                return pl.read_parquet(path, glob=False)
            case ".txt":
                return read_spmf_results(path)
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
