"""The usual names of columns, and what a column's values look like.

A name serves to find the date, the store and the customer, to ask a question and to make a
suggestion. It never chooses the basket, the item or what a line is worth.
"""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from .counts import FLAGS
from .series import is_text

CURRENCIES = (
    "USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|HKD|SGD|KRW|INR|IDR|THB|AED|ILS|TRY|BRL|MXN|ZAR|SEK|NOK"
    "|DKK|PLN|CZK|HUF|RON"
)
CURRENCY_SIGN = rf"[A-Z]{{0,2}}\p{{Sc}}|{CURRENCIES}|kr\.?|Fr\.|zł|Kč|Ft"
TOTAL_NAME = r"(?i)^\s*((grand |sub[- ]?)?totals?|all|sum|(zwischen)?summe|gesamt(ergebnis)?):?\s*$"

_NUMBER = "(id|no|nr|num|number|#|key|code)"
_CURRENCY = f"({CURRENCIES.lower()}|[$€£¥])"
_SALE = "(order|sales?|transaction|trans|txn|invoice|receipt|purchase|basket|business)"
_CUSTOMER = "(customer|cust|household|client|shopper|buyer|loyalty( card)?)"

# For each role, patterns for the `words` of a name, the likeliest first.
USUAL_NAMES = {
    "tid": [
        "tid",
        f"(amazon |sales )?(order|basket|receipt|invoice|ticket|bill) ?{_NUMBER}",
        f"(transaction|trans|txn|check|sale|cart) ?{_NUMBER}",
        "order|basket|receipt|invoice|ticket|bill|transaction|bon|beleg(nummer)?",
    ],
    "item": [
        f"(item )?(product|stock|article) ?{_NUMBER}",
        "(item )?sku|upc|ean|gtin|barcode|asin|item (id|code|no|number)",
    ],
    "label": [
        "(menu )?items?",
        "(line item|item|product|article) ?(name|title|description|detail)",
        "products?|article|artikel|description|name",
    ],
    "qty": [
        "qty|quantity",
        r"(\w+ )?(qty|quantity) ?(sold|ordered|shipped)?",
        r"units|menge|count|((?!amount|value)\w+ )?sold",
    ],
    "utility": [
        "utility",
        "net (sales|price|amount|revenue)|line (total|amount|value)|item total",
        "sales( value| amount)?|revenue|total price|extended price|spend|profit",
    ],
    "unit_profit": [
        f"unit (profit|margin)|unit ?price( {_CURRENCY})?|price ?(each|per unit)",
        f"price( {_CURRENCY})?|selling price|margin",
    ],
    "levels": [
        "(product |item )?(division|department|dept)",
        "(product |item |sales |main )?(category|group|family)( name)?",
        "(product |item )?(sub ?(category|class)|aisle|class)|product type",
    ],
    "customer": [
        f"{_CUSTOMER} ?(id|key|no|nr|num|number|code|e ?mail)?",
        "(member|user) ?(id|key|no|nr|num|number|code|e ?mail)",
    ],
    "status": [
        rf"(({_SALE}|payment|financial|line|item) )?status",
        rf"({_SALE}|event) type|order state|(is )?(void(ed)?|cancell?ed|refunded|deleted)( at)?",
    ],
    "discount": [r"(?!.*\b(code|name|type|reason|id|price)\b)(.* )?(discounts?|disc|rabatt)( .*)?"],
    "email": ["(billing )?e ?mail"],
    # A user may also be the cashier, a member a flag, and a card the gift card that paid.
    "person": [f"user|member|{_CUSTOMER} ?name|card ?{_NUMBER}"],
    "store": [
        "((store|shop|branch|outlet|location|site|till|register|terminal|checkout|lane|filiale"
        "|kasse|magasin|tienda) ?)+(id|no|nr|num|number|code|name|key)?|pos (id|number|terminal)"
    ],
    "date": [
        f"({_SALE} ?)?(date ?time|time ?stamp)|created( at| on)?",
        f"({_SALE} ?)?(date|datum|fecha)",
    ],
    "any date": [
        r".*((?<!man|ali|ndi)date|datum|\b(day|time|timestamp|created|fecha|dt|ts|when))\b.*"
    ],
    # Such a day is the line's, the product's, the customer's or the file's.
    "other date": [
        r".*(ship|deliver|dispatch|expir|best before|return|refund|cancel|\bdue|updat|modif|birth"
        r"|\bdob|launch|fulfil|stock|valid|product|item|release|sign ?up|join|regist|first|last"
        r"|since|load|ingest|export|\betl).*"
    ],
    "period": [r"(\w+ )?(year|quarter|month|week|weekday|day|period|season|fy|ym)( \w+){0,2}"],
    "week or month": [
        rf"(\w+ )?((year ?)?week|wk)( ?{_NUMBER}| of year| (start|end|beginn|commenc)\w*)?",
        rf"(\w+ )?((year ?)?month|ym|yyyymm)( ?{_NUMBER}| of year| name| year)?",
    ],
    "year": [r"(\w+ )?year|fy"],
    "currency": ["currency( code)?|curr|ccy|währung|devise|moneda"],
    "a currency": [r"(?!base|home|shop|reporting)(\w+ )+currency( code)?"],
    "in one currency": [rf"(.* )?{_CURRENCY}( .*)?"],
    # Such a word outweighs a unit or a line beside it, as in "price per kg".
    "worth": [r".*\b(price|qty|quantity|amount|revenue|cost|profit|margin|sales|total line)\b.*"],
    "id": [
        rf"(.* )?({_NUMBER}|uuid|sku|upc|ean|gtin|barcode|zip|postcode|phone|level|version)",
        r"\w{3,}(?<!pa)id",
    ],
    "line number": [r"(.* )?(line|row|index|seq|sequence|pos|position|rank|order)"],
    "weight": ["weight|volume|kg|kilos?|grams|lbs?|lit(re|er)s"],
    "measure": [
        r"(.* )?(weight|volume|size|length|width|height|depth|area|distance|temperature|mass|abv"
        r"|kg|g|grams?|lbs?|oz|ml|l|lit(re|er)s?|cm|mm|latitude|longitude|lat|lng|lon|hour|time)"
    ],
}
_OF_ANY_SALES = ("tid", "item", "label", "qty", "utility", "unit_profit", "date")
_PATTERNS = {role: list(map(re.compile, patterns)) for role, patterns in USUAL_NAMES.items()}
_AMOUNT = rf"^[-+(\u2212]?\s*({CURRENCY_SIGN})?\s*-?\d[\d.,'\s]*({CURRENCY_SIGN})?[-)]?$"


def words(name: str) -> str:
    """A name in lower case with a space between its words: `UnitPrice` is `unit price`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()
    return " ".join(re.findall(r"[^\W_]+|[$€£¥%#]", spaced))


def named_like(role: str, names: Iterable[str]) -> list[str]:
    """Those that are usual for a role, the likeliest first."""
    spelled = {name: words(name) for name in names}
    found = (name for p in _PATTERNS[role] for name in spelled if p.fullmatch(spelled[name]))
    return list(dict.fromkeys(found))


def is_named(name: str, *roles: str) -> bool:
    return any(named_like(role, [name]) for role in roles)


def is_personal(name: str) -> bool:
    """Whether a column says who bought. No message quotes its cells, since messages reach logs."""
    return is_named(name, "customer", "email", "person")


_DATUM = re.compile(r"^\W*\d[\W\d]*$|^\d+ \w|\d{5}")
"""A number, a date, a street or a long code; but not `7up` or `Sales 2024`."""


def look_like_data(names: Sequence[str]) -> bool:
    """As those do that were taken from the first row of a file with no header."""
    if any(re.search(r"\w@\w", name) for name in names):
        return True
    has_number = any(_DATUM.search(name) for at, name in enumerate(names) if name != str(at))
    return has_number and not any(named_like(role, names) for role in _OF_ANY_SALES)


def are_amounts(cells: pl.Series) -> bool:
    """Mostly numbers is enough: a stray word must not hide a column of prices."""
    if not is_text(cells):
        return cells.dtype.is_numeric()
    text = cells.cast(pl.String).drop_nulls().str.strip_chars()
    is_amount = text.str.contains(_AMOUNT) & ~text.str.contains(r"\.\d\d?\.")  # 1.2.2026
    return is_amount.sum() * 2 >= max(len(text), 1)


def are_flags(cells: pl.Series) -> bool:
    """True or false, 1 or 0, with any gaps."""
    if is_text(cells):
        cells = cells.cast(pl.String).str.to_lowercase().replace(FLAGS)
    numbers = plain_numbers_in(cells)
    return numbers.count() == cells.count() and bool(numbers.fill_nan(0).is_in([0.0, 1.0]).all())


def plain_numbers_in(cells: pl.Series) -> pl.Series:
    """Null where a cell is no plain number."""
    if is_text(cells):
        return cells.cast(pl.String).str.strip_chars().cast(pl.Float64, strict=False)
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64)
    return pl.Series(dtype=pl.Float64).clear(len(cells))
