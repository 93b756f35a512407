"""What the pipeline must know of a file, beside its columns."""

from ..frames.cells import DecimalMark
from ..frames.sheets import FILE_COLUMN, FileTraits
from .dialect import Dialect, Hints
from .files import DataFile


def traits_of(
    file: DataFile, dialect: Dialect, usual_decimal: str | None, first_row: int = 0, title: str = ""
) -> FileTraits:
    """`first_row` is how many come before the sheet's, and `title` its name in a workbook."""
    return FileTraits(
        {FILE_COLUMN: f"{file.label} {title}".strip(), **file.folders},
        DecimalMark(dialect.decimal, usual_decimal, isinstance(dialect, Hints)),
        lambda rows: [first_row + row + 1 for row in rows],
    )
