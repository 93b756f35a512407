"""The flags, made from the keywords' declarations."""

import argparse
import csv
import json
import re
from collections.abc import Callable
from dataclasses import Field, fields
from functools import partial
from typing import Any, NoReturn

from ..errors import without_secrets
from ..options import (
    BUNDLE_DEFAULTS,
    BUNDLE_MINUTIL,
    CompanionOptions,
    CompareOptions,
    CoverOptions,
    CustomerOptions,
    DataOptions,
    SearchOptions,
)
from ..readers.dialect import Dialect
from ..version import __version__

GROUPS = ("columns", "taxonomy", "search", "filters", "periods", "output", "files", "cluster")

EXAMPLES = {
    "mine": "clhui mine sales.csv --taxonomy categories.csv --minutil 2% -o result.xlsx",
    "bundles": "clhui bundles sales.parquet --utility revenue --levels dept,aisle -o bundles.html",
    "explain": "clhui explain sales.csv --taxonomy categories.csv --of Cheese,Wine",
    "companions": "clhui companions sales.csv --taxonomy categories.csv --of Frosting,Pasta",
    "compare": "clhui compare sales.csv --taxonomy categories.csv --every quarter -o changes.xlsx",
    "customers": "clhui customers sales.csv --customer card --of Cheese --lacking Wine -o who.csv",
    "summary": "clhui summary 'exports/*.csv' --tid store,receipt --item sku --unit-profit price",
}
PURPOSES = {
    "mine": "List every combination of products and categories that earns at least a threshold.",
    "bundles": "List the most valuable pairs that are really bought together.",
    "explain": "Say why a pair is or is not a bundle. It takes the flags of clhui bundles.",
    "companions": "List what goes with each product or category.",
    "compare": "Say how bundles differ between periods or stores, and why.",
    "customers": "List who buys a product, a category or a combination.",
    "summary": "Say what the data holds, to check it before mining.",
}
OPTIONS: dict[str, type] = {
    "mine": SearchOptions,
    "bundles": SearchOptions,
    "explain": SearchOptions,
    "companions": CompanionOptions,
    "compare": CompareOptions,
    "customers": CustomerOptions,
}
OF_BUNDLES = ("bundles", "explain")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        shown = without_secrets(message)
        if message.startswith(("unrecognized", "ambiguous")):  # they may be parts of a login
            shown = re.sub(r"(?<==)\S+|\{.*", "...", shown)
        self.exit(2, f"clhui: error: {shown}. See {self.prog} --help.\n")


def build_parser() -> argparse.ArgumentParser:
    layout = partial(argparse.RawDescriptionHelpFormatter, max_help_position=32)
    parser = _Parser(
        "clhui",
        description="Which products and categories earn the most when bought together?",
        epilog="examples:\n  " + "\n  ".join(EXAMPLES.values()),
        formatter_class=layout,
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, purpose in PURPOSES.items():
        command = commands.add_parser(
            name,
            prog=f"clhui {name}",
            help=purpose,
            description=purpose,
            usage="%(prog)s SALES... [--taxonomy FILE] [options]",
            epilog=f"A list is written a,b,c.\n\nexample:\n  {EXAMPLES[name]}",
            formatter_class=layout,
            argument_default=argparse.SUPPRESS,
        )
        _add_flags(command, name)
    purpose = "Compile now, and for any processor of this kind, as for a container's image."
    commands.add_parser("compile", prog="clhui compile", help=purpose, description=purpose)
    return parser


def given(arguments: argparse.Namespace, record: type) -> dict[str, Any]:
    """The keywords of a record that were set by flags."""
    return {f.name: getattr(arguments, f.name) for f in fields(record) if f.name in arguments}


def _add_flags(command: argparse.ArgumentParser, name: str) -> None:
    command.add_argument(
        "sales",
        nargs="+",
        metavar="SALES",
        help="CSV, JSON, Excel or Parquet files, folders or globs, as paths or URLs.",
    )
    group = {title: command.add_argument_group(title) for title in GROUPS}
    group["taxonomy"].add_argument(
        "--taxonomy",
        metavar="FILE",
        action="append",
        default=[],
        help="Children and parents, or a product table with --levels. Repeat it to join tables.",
    )
    group["files"].add_argument(
        "--format",
        choices=["table", "wide", "baskets", "spmf"],
        default="table",
        help="A row for each line; a column for each item; a basket on each row; SPMF's files.",
    )
    group["cluster"].add_argument(
        "--scheduler",
        metavar="ADDRESS",
        default=None,
        help="Run on this Dask scheduler, or on 'local' workers for files larger than memory.",
    )
    records: list[type] = [DataOptions, Dialect]
    defaults = BUNDLE_DEFAULTS if name in OF_BUNDLES else {}
    if name != "summary":
        records.append(OPTIONS[name])
        _add_question_flags(group["search"], name)
        _add_output_flags(group["output"])
    for declared in (declared for record in records for declared in fields(record)):
        default = defaults.get(declared.name, declared.default)
        _add_keyword(group[declared.metadata["group"]], declared, default)


def _add_question_flags(group: Any, name: str) -> None:
    add = partial(group.add_argument, default=None)
    add_list = partial(add, type=_names, action="extend")
    if name == "explain":
        add_list("--of", metavar="A,B", required=True, help="The two products or categories.")
    if name == "customers":
        add_list("--of", metavar="NODES", required=True, help="What they buy in one basket.")
    elif name == "companions":
        add_list("--of", metavar="NODES", help="Whose companions to list. Default: every node's.")
    elif name == "compare":
        add("--itemsets", metavar="FILE", help="A saved result. Default: the bundles of all sales.")
        add_list(
            "--baseline",
            metavar="VALUES",
            help="The group to compare with. Default: the first, or the period before.",
        )
    else:
        default = f" Default: {BUNDLE_MINUTIL}%." if name in OF_BUNDLES else ""
        add(
            "--minutil",
            metavar="X",
            help=f"The threshold: an amount, or a share such as 2%%.{default}",
        )
    if name in ("mine", "bundles"):
        _add_keyword(group, next(f for f in fields(CoverOptions) if f.name == "pick"), None)
    add_list(
        "--by",
        metavar="COLUMNS",
        help="The groups, such as stores or months, that each get their own answer.",
    )


def _add_output_flags(group: Any) -> None:
    group.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        default=None,
        help="A .csv, .xlsx, .parquet, .txt (SPMF) or .html (page) file. Without one, a terminal "
        "gets the top rows and a pipe gets CSV.",
    )
    group.add_argument(
        "--unit", metavar="TEXT", default=None, help="What a page shows with amounts, such as '$'."
    )
    for flag, meaning in [
        ("--explode", "Write one row for each member."),
        ("--decimal-comma", "Write CSV for an Excel that has decimal commas."),
    ]:
        group.add_argument(flag, action="store_true", default=False, help=meaning)


def _add_keyword(group: Any, declared: Field[Any], default: object) -> None:
    takes, meaning = declared.metadata["takes"], declared.metadata["meaning"].replace("%", "%%")
    settings: dict[str, Any]
    if takes == "":
        settings = {"action": "store_true" if default is False else argparse.BooleanOptionalAction}
    elif isinstance(takes, tuple):
        settings = {"choices": takes, "metavar": "NAME"}
        meaning += f" One of {', '.join(takes)}."
    else:
        settings = {"metavar": takes, "type": _PARSERS.get(takes, str)}
        settings |= {"type": lambda text: text or None} if declared.name == "item" else {}
        settings |= {"action": "extend"} if settings["type"] is _names else {}
        settings |= {"action": "append"} if takes == "SHEET" else {}
    if default is not None and takes != "":
        meaning += f" Default: {default}."
    group.add_argument(f"--{declared.name.replace('_', '-')}", help=meaning, **settings)
    if declared.name == "date":
        group.add_argument("--no-date", dest="date", action="store_false", help="Use no date.")


def _names(text: str) -> list[str]:
    """A name that has a comma goes in double quotes."""
    return [name.strip() for name in next(csv.reader([text], skipinitialspace=True), [])]


def _options(text: str) -> dict[str, Any]:
    try:
        pairs = (
            json.loads(text)
            if text.lstrip().startswith("{")
            else (p.split("=", 1) for p in _names(text))
        )
        return dict(pairs)
    except ValueError:  # argparse would quote the text, and so the login
        raise argparse.ArgumentTypeError("write name=value,name=value or a JSON object") from None


def _number_or_none(kind: Callable[[str], float]) -> Callable[[str], float | None]:
    def number(text: str) -> float | None:
        return None if text.lower() == "none" else kind(text)

    return number


_PARSERS: dict[str, Callable[[str], Any]] = {
    "OPTIONS": _options,
    **dict.fromkeys(["COLUMNS", "NODES"], _names),
    **dict.fromkeys(["N", "COUNT", "THREADS"], _number_or_none(int)),
    **dict.fromkeys(["X", "SECONDS"], _number_or_none(float)),
}
