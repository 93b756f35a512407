"""What can be judged only once all the files have been read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl

from ..errors import InputError, counted, warn
from ..frames.ids import clean_ids, standard_spelling


@dataclass
class FileFindings:
    skipped_rows: dict[str, int] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)
    """For each file whose encoding was assumed, a warning."""
    currencies: dict[tuple[str, str], str] = field(default_factory=dict)
    """For each column and currency, the first file that has it."""
    baskets: dict[str, pl.Series] = field(default_factory=dict)
    """For each file that a till may have written, its baskets' keys."""

    def __add__(self, other: Self) -> "FileFindings":
        skipped = dict(self.skipped_rows)
        for file, rows in other.skipped_rows.items():
            skipped[file] = skipped.get(file, 0) + rows
        currencies = self.currencies | other.currencies | self.currencies
        both = FileFindings(skipped, other.doubts | self.doubts, currencies, dict(self.baskets))
        for file, keys in other.baskets.items():
            both.add_baskets(file, keys)
        return both

    def add_baskets(self, file: str, keys: pl.Series) -> None:
        self.baskets[file] = pl.concat([self.baskets[file], keys]) if file in self.baskets else keys

    def report(self) -> None:
        self._refuse_mixed_currencies()
        self._check_recurring_baskets()
        if self.doubts:
            first, *others = sorted(self.doubts)
            warn(
                self.doubts[first]
                + f" So it is for {counted(len(others), 'more file')}." * bool(others)
            )
        if rows := sum(self.skipped_rows.values()):
            warn(
                f"Skipped {counted(rows, 'incomplete row')} of {name_of(list(self.skipped_rows))}."
            )

    def _refuse_mixed_currencies(self) -> None:
        usual: dict[str, str] = {}
        for (column, currency), file in self.currencies.items():
            if usual.setdefault(column, currency) != currency:
                raise InputError(
                    f"{file}: column {column!r} has another currency, {currency}. Convert it: "
                    f"others are in {usual[column]}."
                )

    def _check_recurring_baskets(self) -> None:
        if len(self.baskets) < 2:
            return
        distinct = [keys.unique() for keys in self.baskets.values()]
        files, lengths, keys = list(self.baskets), list(map(len, distinct)), pl.concat(distinct)
        if keys.n_unique() == len(keys):
            return
        owner = np.repeat(np.arange(len(files)), lengths)
        for is_own, others in [
            (keys.is_first_distinct(), "earlier"),
            (keys.is_last_distinct(), "later"),
        ]:
            shared = np.bincount(owner, ~is_own.to_numpy(), len(files)).astype(int).tolist()
            for file, found, total in zip(files, shared, lengths, strict=True):
                if total > 1 and 2 * found > total:
                    message = (
                        f"{found:,} of the {total:,} baskets of {file} are in {others} files too. "
                        "If receipt numbers start again in each file, add the file's name to the "
                        "basket id, as in tid=file,tid. If one basket really is in several files, "
                        "pass allow_split_baskets=True."
                    )
                    if others == "earlier":
                        raise InputError(message)
                    # A short day before a long one: too few of the later file's baskets to be sure.
                    warn(message)
                    return


def name_of(files: list[str]) -> str:
    return files[0] + (f" (and {counted(len(files) - 1, 'more file')})" if files[1:] else "")


def basket_keys(rows: pl.DataFrame, basket: Sequence[str], amounts: Sequence[str]) -> pl.Series:
    """Each basket as text, but for those of returns alone, which quote an earlier receipt."""
    numbers = [rows[name] for name in amounts if rows[name].dtype.is_numeric()]
    is_return = pl.select(pl.any_horizontal(False, *(column < 0 for column in numbers))).to_series()
    keys = pl.DataFrame([rows[name] for name in basket])
    keys = keys.filter(~is_return.fill_null(False)) if is_return.any() else keys
    starts = keys.filter(pl.any_horizontal(pl.all().ne_missing(pl.all().shift())))
    texts = [standard_spelling(clean_ids(column, "A file").cast(pl.String)) for column in starts]
    return (
        pl.DataFrame(texts)
        .select(pl.concat_str(pl.all().fill_null(""), separator="\0"))
        .to_series()
    )
