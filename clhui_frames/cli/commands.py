"""What the commands do, and what they say about it."""

import io
import sys
import time
from argparse import Namespace
from typing import Any

import polars as pl

from ..analysis.changes import baseline_of
from ..api.dataset import Dataset
from ..api.results import explode_members, write_results
from ..core.progress import tracking
from ..errors import InputError, counted
from ..export.csv_results import write_csv
from ..export.formats import check_destination, read_results
from ..options import (
    bundle_options,
    bundle_threshold,
    options_of,
    required_threshold,
)
from ..readers.paths import list_files
from ..results.about import Fact, search_settings, settings_of
from ..results.display import group_names
from .arguments import OPTIONS, PURPOSES, given
from .sources import read_dataset, scheduler
from .terminal import say, show


def run(arguments: Namespace) -> None:
    if arguments.command == "summary":
        with scheduler(arguments.scheduler):
            return print(_read(arguments).summary())

    record = OPTIONS[arguments.command]
    keywords = given(arguments, record)
    is_bundles = arguments.command == "bundles"
    if is_explored := is_bundles and _wants_page(arguments):
        keywords.setdefault("top_k", None)
    options: Any = bundle_options(keywords) if is_bundles else options_of(record, keywords)
    threshold = bundle_threshold(arguments.minutil) if is_bundles else None
    if arguments.command == "mine":
        threshold = required_threshold(arguments.minutil, options)
    _check_output(arguments)
    itemsets = read_results(arguments.itemsets) if getattr(arguments, "itemsets", None) else None

    with scheduler(arguments.scheduler), tracking(options.progress, options.timeout):
        dataset = _read(arguments)
        if arguments.command == "companions":
            settings = settings_of(options, of=arguments.of, by=arguments.by)
            result = dataset.find_companions(arguments.of, by=arguments.by, **keywords)
            say(f"Found {counted(result.height, 'companion')}")
        elif arguments.command == "compare":
            itemsets = dataset.find_bundles(**keywords) if itemsets is None else itemsets
            result = dataset.compare_itemsets(
                itemsets, by=arguments.by, baseline=arguments.baseline, **keywords
            )
            groups = dataset._groups(arguments.by)
            (baseline,) = group_names(groups.keys[[baseline_of(groups, arguments.baseline)]])
            settings = settings_of(options, by=arguments.by, baseline=baseline)
            say(f"Compared {counted(result['itemset'].n_unique(), 'itemset')} with {baseline}")
        else:
            settings = search_settings(threshold, options, arguments.by, dataset._data)
            say(f"Threshold: {settings['threshold'].value}")
            if is_explored:
                return _explore(arguments, dataset, keywords)
            result = _find(arguments, dataset, keywords)
        question = {"question": Fact(PURPOSES[arguments.command])}
        return _deliver(result, arguments, dataset, question | settings)


def _wants_page(arguments: Namespace) -> bool:
    return arguments.output is not None and arguments.output.suffix.lower() == ".html"


def _check_output(arguments: Namespace) -> None:
    if arguments.explode and arguments.command == "companions":
        raise InputError("--explode parts an itemset, and companions have a row each already.")
    if not (output := arguments.output):
        return
    extension = check_destination(output)
    inputs = list_files([*arguments.sales, *arguments.taxonomy]) if output.exists() else []
    if any(output.samefile(file.path) for file in inputs):
        raise InputError(f"Cannot write {output}: it is one of the input files.")
    if arguments.explode and extension in (".txt", ".html"):
        raise InputError(f"--explode writes a table, which {extension} is not.")
    if arguments.command in ("companions", "compare") and extension == ".txt":
        raise InputError(f"{arguments.command} writes .csv, .xlsx, .parquet or .html, not .txt.")
    if arguments.by and extension == ".txt":
        raise InputError("SPMF's lines have no place for --by. Write .csv, .xlsx or .parquet.")


def _read(arguments: Namespace) -> Dataset[pl.DataFrame]:
    dataset, name = read_dataset(arguments)
    summary = dataset.summary()
    say(
        f"Read {name}: {counted(summary.lines, 'line')}, {counted(summary.baskets, 'basket')}, "
        f"{counted(summary.items, 'item')}, {counted(len(summary.nodes_by_level), 'level')}"
    )
    say(f"Utility: {summary.described()['total utility']}")
    return dataset


def _find(
    arguments: Namespace, dataset: Dataset[pl.DataFrame], keywords: dict[str, Any]
) -> pl.DataFrame:
    started = time.perf_counter()
    find = dataset.find_bundles if arguments.command == "bundles" else dataset.mine
    result: pl.DataFrame = find(minutil=arguments.minutil, by=arguments.by, **keywords)
    noun = "bundle" if arguments.command == "bundles" else "itemset"
    say(f"Found {counted(result.height, noun)} in {time.perf_counter() - started:.2f} s")
    if arguments.command == "mine" and not keywords.get("must_contain"):
        dataset._warn_of_one_product(result)
    return result


def _explore(
    arguments: Namespace, dataset: Dataset[pl.DataFrame], keywords: dict[str, Any]
) -> None:
    page = dataset.explore(minutil=arguments.minutil, by=arguments.by, **keywords)
    say(f"Found {page._subject}")
    page.save(arguments.output, decimal_comma=arguments.decimal_comma)
    say(f"Wrote {arguments.output}")


def _deliver(
    result: pl.DataFrame,
    arguments: Namespace,
    dataset: Dataset[pl.DataFrame],
    settings: dict[str, Fact],
) -> None:
    rows = explode_members(result) if arguments.explode else result
    decimal_comma = arguments.decimal_comma
    if arguments.output:
        write_results(
            rows, arguments.output, decimal_comma=decimal_comma, dataset=dataset, settings=settings
        )
        say(f"Wrote {arguments.output}")
    elif sys.stdout.isatty():
        show(rows, dataset.nodes())
    else:
        text = io.BytesIO()  # Polars would hide a closed pipe in a plain OSError
        write_csv(rows, text, decimal_comma=decimal_comma, bom=False)
        sys.stdout.buffer.write(text.getbuffer())
        sys.stdout.flush()
