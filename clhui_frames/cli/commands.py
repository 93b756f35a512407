"""What the commands do, and what they say about it."""

import io
import re
import sys
import time
from argparse import Namespace
from typing import Any

from ..analysis.analyst import Analyst
from ..analysis.given import GivenItemsets
from ..analysis.members import with_products
from ..analysis.remarks import warn_of_one_product
from ..analysis.settings import search_settings
from ..analysis.survey import Survey
from ..api.opening import expect_search
from ..api.reports import explored, write
from ..core.progress import tracking
from ..errors import InputError, counted, some
from ..export.csv_results import write_csv
from ..export.formats import destination, read_results
from ..export.page.document import write_page
from ..options import (
    ALL_PAIRS,
    CompareOptions,
    CoverOptions,
    Grouping,
    RunOptions,
    SearchOptions,
    StorageOptions,
    Threshold,
    bundle_options,
    bundle_threshold,
    options_of,
    required_threshold,
)
from ..readers.paths import list_files
from ..readers.places import Place
from ..results.about import Fact
from ..results.result import Result
from .arguments import OF_BUNDLES, OPTIONS, PURPOSES, given
from .sources import read_sales, scheduler
from .terminal import say, show


def run(arguments: Namespace) -> None:
    command = arguments.command
    if command == "compile":
        from .compiling import compile_kernels

        return compile_kernels()
    is_pair = (
        re.fullmatch(r"\w+=.*", name) and not Place.of(name).entries() for name in arguments.sales
    )
    if _login(arguments) and any(is_pair):  # the usual message would show it
        raise InputError("Put commas, and no spaces, between the pairs of storage_options=.")
    if command == "summary":
        with scheduler(arguments.scheduler):
            return print(_read(arguments).summary)

    keywords = given(arguments, OPTIONS[command])
    cover = CoverOptions(**given(arguments, CoverOptions))
    output = _output(arguments)
    wants_page = output is not None and output.suffix == ".html"
    if is_explored := command == "bundles" and wants_page and not cover.pick:
        keywords = {"top_k": None} | keywords | {"metrics": True}
    if command == "explain" and len(arguments.of) != 2:
        raise InputError(f"--of takes two names, as in --of Cheese,Wine, not {some(arguments.of)}.")
    if command in OF_BUNDLES:
        options: Any = bundle_options(keywords | ALL_PAIRS if command == "explain" else keywords)
        threshold: Any = bundle_threshold(arguments.minutil)
    else:
        options = options_of(OPTIONS[command], keywords)
        threshold = required_threshold(arguments.minutil, options) if command == "mine" else None
    if command == "compare" and not (arguments.by or options.every):
        raise InputError("Say what to compare, with --by or --every.")
    saved = getattr(arguments, "itemsets", None)
    itemsets = read_results(saved, storage_options=_login(arguments)) if saved else None

    with (
        scheduler(arguments.scheduler),
        tracking(options.progress, options.timeout, options.threads),
    ):
        if command == "mine" and not arguments.scheduler:
            expect_search(options, has_hierarchy=bool(arguments.taxonomy) or "levels" in arguments)
        analyst, by = _read(arguments).asking(options, arguments.by)
        if command == "companions":
            result = analyst.companions(arguments.of, options, by)
            say(f"Found {counted(result.rows.height, 'companion')}")
        elif command == "customers":
            result = analyst.customers(GivenItemsets.of_one(arguments.of), options, by)
            say(f"Found {counted(result.rows[result.groups[-1]].n_unique(), 'customer')}")
        elif command == "explain":
            result = analyst.explanation(arguments.of, threshold, options, by)
        elif command == "compare":
            result = _compare(analyst, itemsets, options, by, arguments.baseline)
        else:
            settings = search_settings(threshold, options, by, analyst.data)
            say(f"Threshold: {settings['threshold'].value}")
            if is_explored and output:
                contents = explored(analyst, threshold, options, by).in_unit(arguments.unit)
                say(f"Found {contents.subject}")
                write_page(contents, output, decimal_comma=arguments.decimal_comma)
                return say(f"Wrote {output}")
            result = _find(command, analyst, threshold, options, by)
            result = analyst.picked(result, cover) if cover.pick else result
        result = result._replace(settings={"question": Fact(PURPOSES[command]), **result.settings})
        result = with_products(result.exploded(), analyst.data) if arguments.explode else result
        return _deliver(
            result, output, analyst, arguments.unit, decimal_comma=arguments.decimal_comma
        )


def _login(arguments: Namespace) -> StorageOptions:
    return getattr(arguments, "storage_options", None)


def _output(arguments: Namespace) -> Place | None:
    if arguments.explode and arguments.command in ("companions", "customers", "explain"):
        raise InputError(f"--explode parts itemsets, and {arguments.command} lists none.")
    if arguments.output is None:
        return None
    output = destination(arguments.output, _login(arguments))
    extension, sources = output.suffix, [*arguments.sales, *arguments.taxonomy]
    inputs = list_files(sources, _login(arguments)) if output.exists() else []
    if any(output.is_same(file.place) for file in inputs):
        raise InputError(f"Cannot write {output}: it is one of the input files.")
    if arguments.explode and extension in (".txt", ".html"):
        raise InputError(f"--explode writes a table, which {extension} is not.")
    if arguments.command not in ("mine", "bundles") and extension == ".txt":
        raise InputError(f"{arguments.command} writes .csv, .xlsx, .parquet or .html, not .txt.")
    if (arguments.by or "every" in arguments) and extension == ".txt":
        raise InputError(
            "SPMF's lines have no place for --by or --every. Write .csv, .xlsx or .parquet."
        )
    return output


def _read(arguments: Namespace) -> Analyst:
    analyst, name = read_sales(arguments)
    rests_on_trip_lift = arguments.command in (*OF_BUNDLES, "companions")
    summary = analyst.summary if rests_on_trip_lift else analyst.data.summary
    say(
        f"Read {name}: {counted(summary.lines, 'line')}, {counted(summary.baskets, 'basket')}, "
        f"{counted(summary.items, 'item')}, {counted(len(summary.nodes_by_level), 'level')}"
    )
    say(f"Utility: {summary.described()['total utility']}")
    for heading, text in summary.columns_in_use().items():
        say(f"{heading.capitalize()}: {text}")
    return analyst


def _find(
    command: str, analyst: Analyst, threshold: Threshold, options: SearchOptions, by: Grouping
) -> Result:
    started, is_mining = time.perf_counter(), command == "mine"
    if is_mining:
        result = analyst.itemsets(threshold, options, by)
    else:
        (result,) = analyst.bundles(threshold, options, by)
    found = counted(result.rows.height, "itemset" if is_mining else "bundle")
    say(f"Found {found} in {time.perf_counter() - started:.2f} s")
    if is_mining and not options.must_contain:
        warn_of_one_product(result.rows, analyst.data.sales.taxonomy)
    return result


def _compare(
    analyst: Analyst, itemsets: Any, options: CompareOptions, by: Grouping, baseline: object
) -> Result:
    if itemsets is None:
        search = bundle_options({"n_jobs": options.n_jobs})
        (bundles,) = analyst.bundles(bundle_threshold(None), search, None)
        itemsets = bundles.rows
    result = analyst.changes(GivenItemsets.of(itemsets), options, by, baseline)
    is_person = analyst.groups(by).are_personal and not options.every
    name = "the baseline" if is_person else result.baseline
    say(f"Compared {counted(result.rows['itemset'].n_unique(), 'itemset')} with {name}")
    return result


def _deliver(
    result: Result, output: Place | None, analyst: Analyst, unit: str | None, *, decimal_comma: bool
) -> None:
    if output:
        with analyst.scope(RunOptions()) as whole:
            write(result, output, Survey(analyst, whole), decimal_comma=decimal_comma, unit=unit)
        say(f"Wrote {output}")
    elif sys.stdout.isatty():
        show(result, analyst.data.sales.taxonomy)
    else:
        text = io.BytesIO()  # Polars would hide a closed pipe in a plain OSError
        write_csv(result, text, decimal_comma=decimal_comma, bom=False)
        sys.stdout.buffer.write(text.getbuffer())
        sys.stdout.flush()
