"""What a column seems to hold, by its name and a sample of its values.

A clue may lead to a question, a warning or a suggestion, and never to an answer.
"""

import re

import polars as pl

from ..frames.counts import FLAGS

TOTAL_NAME = r"(?i)^\s*((grand |sub[- ]?)?totals?|all|sum|(zwischen)?summe|gesamt(ergebnis)?):?\s*$"
_MONEY = re.compile(
    r"price|profit|margin|revenue|amount|sales|total|spend|spent|cost|turnover|income|umsatz|preis"
    r"|betrag|montant|precio|importe|prezzo|earning|takings|proceeds|netto|brutto|[$€£¥]"
    r"|\b(sale|value|paid|net|gross|amt|rev|gmv|mrp|charge|prix|valor|usd|eur|gbp|chf|inr)\b"
    r"|\b(cents|pence|retail$)"
)
_NO_MONEY = re.compile(  # `sales channel`, `total weight`, but not `price by weight`
    r"(?<!per )(?<!by )(channel|person|\brep|region|office|manager|agent|type|tier|band|weight)$"
)
_QUANTITY = re.compile(r"qty|quantit|menge|anzahl|cantidad|\b(units?|count|pcs|pieces|n|qte)\b")
_SOLD = re.compile(r"\b(sold|shipped|ordered|weight|kg|kilos?|grams|lbs?|lit(re|er)s)\b")
_MEASURE = re.compile(  # fractions that are no money: a weight, a size, a rate or a position
    r"weight|volume|size|length|width|height|depth|area|distance|rating|percent|latitude|longitude"
    r"|temperature|score|%|\b(kg|g|grams?|lbs?|oz|ml|l|lit(re|er)s?|cm|mm|mass|rate|ratio|pct|share"
    r"|abv|lat|lng|lon|x|y|position|rank)\b"
)
_ID = re.compile(r"\b(id|key|code|uuid)$")
_PLACE = re.compile(
    r"((store|shop|branch|outlet|location|site|till|register|terminal|checkout|lane|filiale|kasse"
    r"|magasin|tienda) ?)+(id|no|nr|num|number|code|name|key)?|pos (id|number|terminal)"
)
_DAY = re.compile(r"date|\b(day|time|timestamp|created|datum|fecha|dt|ts)\b")
_ANOTHER_DAY = re.compile(  # such a day belongs to the product or the line, and not to the basket
    r"ship|deliver|expir|best before|return|refund|due|updat|modif|birth|launch|fulfil|stock|valid"
    r"|product|item|release"
)
_CUSTOMER = re.compile(
    r"(customer|cust|household|client|member|shopper|buyer|user|loyalty( card)?)"
    r" ?(id|key|no|nr|num|number|code|email)?"
)
NUMBER = "(id|no|nr|num|number|#|key|code)"
BASKET_NAMES = [
    "tid",
    rf"(amazon |sales )?(order|basket|receipt|invoice|ticket|bill) ?{NUMBER}",
    rf"(transaction|trans|txn|check|sale|cart) ?{NUMBER}",
    "order|basket|receipt|invoice|ticket|bill|transaction|bon|beleg(nummer)?",
]
LEVEL_NAMES = [
    r"(product |item )?(division|department|dept)",
    r"(product |item |sales |menu |main )?(category|group|family)( name)?",
    r"(product |item )?(sub ?(category|class)|aisle|class)|product type",
]
_AMOUNT = r"^\D{0,5}\d[\d.,'\s]*\D{0,5}$"
_DATE = r"^(\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}|\w{3,9} \d{1,2}, \d{4})"


def words(name: str) -> str:
    """A name in lower case with a space between its words: `UnitPrice` is `unit price`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return " ".join(re.findall(r"[^\W_]+|[$€£¥%#]", spaced))


def is_id_name(name: str) -> bool:
    return bool(_ID.search(words(name)))


def is_basket_name(name: str) -> bool:
    return any(re.fullmatch(pattern, words(name)) for pattern in BASKET_NAMES)


def is_customer_name(name: str) -> bool:
    return bool(_CUSTOMER.fullmatch(words(name)))


def is_level_name(name: str) -> bool:
    return any(re.fullmatch(pattern, words(name)) for pattern in LEVEL_NAMES)


def is_place_name(name: str) -> bool:
    return bool(_PLACE.fullmatch(words(name)))


def may_hold_days(name: str, dtype: pl.DataType | None) -> bool:
    """Whether a sample of the column is worth reading for `days_of`."""
    is_dated = dtype in (pl.Date, pl.Datetime) or _DAY.search(words(name))
    return bool(is_dated) and not _ANOTHER_DAY.search(words(name))


def days_of(cells: pl.Series) -> pl.Series | None:
    """The calendar day of each cell, if they are days."""
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.dt.date()
    if not (cells.dtype.is_integer() or _is_text(cells)):
        return None
    text = cells.cast(pl.String)
    if re.search(r"(date|day)( id| key| no)?$", words(cells.name)) and are_whole(cells):
        return text if (text.str.len_bytes() <= 8).all() else None  # 20260301, or a day's number
    days = text.str.extract(_DATE)
    return days if days.count() * 2 > text.count() else None


def are_amounts(cells: pl.Series) -> bool:
    """Mostly numbers is enough: a stray word must not hide a column of prices."""
    if not _is_text(cells):
        return cells.dtype.is_numeric()
    text = cells.cast(pl.String).drop_nulls()
    is_amount = text.str.contains(_AMOUNT) & ~text.str.contains(_DATE)
    return is_amount.sum() * 2 >= max(len(text), 1)


def are_whole(cells: pl.Series) -> bool:
    numbers = _numbers(cells)
    return 0 < cells.count() == numbers.count() and bool((numbers % 1 == 0).all())


def are_flags(cells: pl.Series) -> bool:
    """True or false, 1 or 0, with any gaps."""
    if _is_text(cells):
        cells = cells.cast(pl.String).str.to_lowercase().replace(FLAGS)
    numbers = _numbers(cells)
    return numbers.count() == cells.count() and bool(numbers.fill_nan(0).is_in([0.0, 1.0]).all())


def are_negative(cells: pl.Series) -> pl.Series:
    is_negative = (
        cells.cast(pl.String).str.contains(r"^\D*[-(\u2212]|\d ?-$")
        if _is_text(cells)
        else _numbers(cells) < 0
    )
    return is_negative.fill_null(False)


def may_be_money(cells: pl.Series) -> bool:
    name = words(cells.name)
    if is_id_name(cells.name) or (cells.count() and not are_amounts(cells)):
        return False
    if _MONEY.search(name) and not _NO_MONEY.search(name):
        return not (name == "value" and are_flags(cells))  # as in a melted table
    if not _is_text(cells):
        return not _MEASURE.search(name) and bool((_numbers(cells).fill_nan(0) % 1 != 0).any())
    text = cells.cast(pl.String)
    has_fractions = text.str.contains(r"^[-+(]?[\d.,' ]*[.,]\d*[1-9]\d*\)?$").any()
    has_currency = text.str.contains(r"\p{Sc}|\b(USD|EUR|GBP|CHF|kr|zł)\b").any()
    return has_currency or (has_fractions and not _MEASURE.search(name))


def may_be_quantity(cells: pl.Series) -> bool:
    if is_id_name(cells.name) or not cells.count():
        return False
    return (
        is_named_quantity(cells) or are_whole(cells) or (are_flags(cells) and cells.n_unique() > 1)
    )


def is_named_quantity(cells: pl.Series) -> bool:
    name = words(cells.name)
    is_melted = name == "value" and are_flags(cells)
    return is_melted or (bool(_QUANTITY.search(name) or _SOLD.search(name)) and are_amounts(cells))


def is_date(text: str) -> bool:
    return bool(re.match(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}\b", text))


def _is_text(cells: pl.Series) -> bool:
    return cells.dtype in (pl.String, pl.Categorical, pl.Enum)


def _numbers(cells: pl.Series) -> pl.Series:
    """Null where a cell is no plain number."""
    if _is_text(cells):
        return cells.cast(pl.String).str.strip_chars().cast(pl.Float64, strict=False)
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64)
    return pl.Series(dtype=pl.Float64).clear(len(cells))
