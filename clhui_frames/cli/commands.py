"""What the commands do, and what they say about it."""

import io
import sys
import time
from argparse import Namespace
from typing import Any

import polars as pl

from ..api.dataset import Dataset
from ..api.results import explode_members, write_results
from ..core.progress import watching
from ..errors import InputError, counted
from ..export.csv_results import write_csv
from ..export.formats import check_destination, read_results
from ..options import (
    BUNDLE_DEFAULTS,
    BUNDLE_MINUTIL,
    DataOptions,
    RunOptions,
    SearchOptions,
    bundle_options,
    bundle_threshold,
    listed,
    options_of,
    required_threshold,
)
from ..readers.paths import list_files
from .arguments import OPTIONS, given
from .sources import read_dataset, scheduler
from .terminal import say, show


def run(arguments: Namespace) -> None:
    if arguments.command == "summary":
        with scheduler(arguments.scheduler):
            print(_read(arguments).summary())
        return

    record = OPTIONS[arguments.command]
    keywords = given(arguments, record)
    if arguments.command == "bundles":
        options = bundle_options(keywords)
        keywords = {name: getattr(options, name) for name in BUNDLE_DEFAULTS | keywords}
        bundle_threshold(arguments.minutil)
    elif arguments.command == "mine":
        required_threshold(arguments.minutil, SearchOptions(**keywords))
    run: RunOptions = options_of(record, keywords)
    _check_output(arguments)
    itemsets = read_results(arguments.itemsets) if getattr(arguments, "itemsets", None) else None

    with scheduler(arguments.scheduler), watching(run.progress, run.timeout):
        dataset, settings = _read(arguments), {}
        if arguments.command == "companions":
            result = dataset.find_companions(arguments.of, by=arguments.by, **keywords)
            say(f"Found {counted(result.height, 'companion')}")
        elif arguments.command == "compare":
            itemsets = dataset.find_bundles(**keywords) if itemsets is None else itemsets
            result = dataset.compare_itemsets(
                itemsets, by=arguments.by, baseline=arguments.baseline, **keywords
            )
            say(f"Compared {counted(itemsets.height, 'itemset')} with {_baseline(arguments)}")
        else:
            settings = _settings(arguments, dataset, keywords)
            say(f"Threshold: {settings['threshold']}")
            result = _find(arguments, dataset, keywords)
        _deliver(result, arguments, dataset, settings)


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
    if arguments.command in ("companions", "compare") and extension in (".txt", ".html"):
        raise InputError(f"{arguments.command} writes .csv, .xlsx or .parquet, not {extension}.")
    if arguments.by and extension == ".txt":
        raise InputError("SPMF's lines have no place for --by. Write .csv, .xlsx or .parquet.")


def _baseline(arguments: Namespace) -> str:
    named = arguments.baseline and ", ".join(arguments.baseline)
    return named or f"the first {' and '.join(arguments.by)}"


def _read(arguments: Namespace) -> Dataset[pl.DataFrame]:
    dataset, name = read_dataset(arguments)
    summary = dataset.summary()
    say(
        f"Read {name}: {counted(summary.lines, 'line')}, {counted(summary.baskets, 'basket')}, "
        f"{counted(summary.items, 'item')}, {counted(len(summary.nodes_by_level), 'level')}"
    )
    say(f"Utility: {summary.described()['total utility']}")
    return dataset


def _settings(
    arguments: Namespace, dataset: Dataset[pl.DataFrame], keywords: dict[str, Any]
) -> dict[str, object]:
    minutil = arguments.minutil or (BUNDLE_MINUTIL if arguments.command == "bundles" else None)
    if minutil is None:
        threshold = f"none, the top {keywords['top_k']:,}"
    elif not arguments.minutil and keywords.get("must_contain"):
        threshold = f"{minutil} of the baskets that hold those nodes"
    elif not minutil.strip().endswith("%"):
        threshold = f"{dataset.threshold(minutil):,f}"
    elif arguments.by:
        threshold = f"{minutil} of each group's total"
    else:
        threshold = f"{dataset.threshold(minutil):,f} ({minutil} of the total)"
    shown = {
        "by": arguments.by,
        "exclude": given(arguments, DataOptions).get("exclude"),
        **keywords,
    }
    return {"threshold": threshold} | {
        name.replace("_", " "): ", ".join(map(str, listed(value)))
        for name, value in shown.items()
        if value is not None and name not in ("metrics", "n_jobs", "progress", "timeout")
    }


def _find(
    arguments: Namespace, dataset: Dataset[pl.DataFrame], keywords: dict[str, Any]
) -> pl.DataFrame:
    started = time.perf_counter()
    is_report = arguments.output and arguments.output.suffix.lower() == ".html"
    if is_report and arguments.by:  # a report cannot measure a group's rows afterwards
        keywords = keywords | {"metrics": True}
    find = dataset.find_bundles if arguments.command == "bundles" else dataset.mine
    result: pl.DataFrame = find(minutil=arguments.minutil, by=arguments.by, **keywords)
    noun = "bundle" if arguments.command == "bundles" else "itemset"
    say(f"Found {counted(result.height, noun)} in {time.perf_counter() - started:.2f} s")
    if arguments.command == "mine" and not keywords.get("must_contain"):
        dataset._warn_of_one_product(result)
    return result


def _deliver(
    result: pl.DataFrame,
    arguments: Namespace,
    dataset: Dataset[pl.DataFrame],
    settings: dict[str, object],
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
