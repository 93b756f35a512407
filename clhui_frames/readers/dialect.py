"""The keywords that say how files were saved, and how to reach them."""

import codecs
from dataclasses import dataclass

from ..errors import InputError
from ..options import Names, StorageOptions, listed, option

SEPARATORS = ",;\t|"


@dataclass(frozen=True, repr=False)
class Dialect:
    separator: str | None = option(None, "files", "CHAR", "Between cells; \\t is a tab.")
    encoding: str | None = option(None, "files", "NAME", "Of text files, such as cp1250.")
    decimal: str | None = option(None, "files", "MARK", "The decimal mark of amounts: . or ,")
    sheet: Names | None = option(None, "files", "SHEET", "A workbook's sheet; repeat it for more.")
    header: bool = option(
        True, "files", "", "Without a header, the columns are column_1, column_2 and so on."
    )
    skip_incomplete: bool = option(
        False, "files", "", "Drop rows with an empty basket id, item or amount, such as a total."
    )
    storage_options: StorageOptions = option(
        None, "files", "OPTIONS", "The login and the like for URLs, as name=value,... or JSON."
    )

    def __repr__(self) -> str:
        """Dask logs the arguments of a task that fails, and a login must not be among them."""
        return type(self).__name__

    def __post_init__(self) -> None:
        if self.separator in ("\\t", "tab"):
            object.__setattr__(self, "separator", "\t")
        separator = self.separator
        if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
            raise InputError(f"separator must be one character such as ';', not {separator!r}.")
        object.__setattr__(self, "sheet", list(dict.fromkeys(listed(self.sheet))))
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"encoding must be a name such as cp1250, not {self.encoding!r}."
            ) from None
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {self.decimal!r}.")

    @property
    def separators(self) -> str:
        return self.separator or SEPARATORS


class Hints(Dialect):
    """The flags as a taxonomy takes them: it often comes from another system than the sales."""

    @staticmethod
    def of(sales: Dialect) -> "Hints":
        login = sales.storage_options
        return Hints(sales.separator, sales.encoding, sales.decimal, storage_options=login)

    @property
    def separators(self) -> str:
        return (self.separator or "") + SEPARATORS
