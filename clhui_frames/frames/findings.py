"""What a read noticed that can be judged only for the whole table, and so over all its parts."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..errors import InputError, counted, warn


@dataclass(frozen=True)
class Findings:
    doubts: Mapping[str, str] = field(default_factory=dict)
    """For each file whose encoding was assumed, a warning."""
    skipped_rows: Counter[str] = field(default_factory=Counter)
    currencies: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """For each column of amounts and each currency sign, the first file that has it."""
    left_out: int = 0
    """The lines that `where` ruled out."""
    date_doubt: str = ""
    """Why a date that was only found cannot be used."""

    def __add__(self, other: "Findings") -> "Findings":
        currencies = dict(self.currencies)
        for sign, file in other.currencies.items():
            currencies.setdefault(sign, file)
        return Findings(
            {**other.doubts, **self.doubts},
            self.skipped_rows + other.skipped_rows,
            currencies,
            self.left_out + other.left_out,
            self.date_doubt or other.date_doubt,
        )

    def report(self) -> None:
        """Warn, or raise."""
        usual: dict[str, str] = {}
        for (column, currency), file in self.currencies.items():
            if usual.setdefault(column, currency) != currency:
                raise InputError(
                    f"{file}: column {column!r} has another currency, {currency}. Convert it: "
                    f"others are in {usual[column]}."
                )
        if self.doubts:
            first, *others = sorted(self.doubts)
            more = f" So it is for {counted(len(others), 'more file')}." * bool(others)
            warn(self.doubts[first] + more)
        if rows := self.skipped_rows.total():
            files = name_of(list(self.skipped_rows))
            warn(f"Skipped {counted(rows, 'incomplete row')} of {files}.")


def name_of(files: list[str]) -> str:
    return files[0] + (f" (and {counted(len(files) - 1, 'more file')})" if files[1:] else "")
