"""Every public function, through pandas, Polars and the command, at one size and ten times it.

python -m benchmarks.functions [NAME ...]
"""

import logging
import subprocess
import sys
import tempfile
import warnings
from functools import cached_property, partial
from pathlib import Path

import matplotlib.pyplot as plt
import polars as pl

import clhui_frames as clhui
from benchmarks.datasets import load
from benchmarks.harness import duration, machine, once, print_table

LEVELS = ["department", "category", "subclass"]
DATA = {"levels": LEVELS, "customer": "customer"}
FLAGS = ["--levels", ",".join(LEVELS), "--customer", "customer"]


class Shop:
    """So many tenths of Ta-Feng's customers, in one kind of frame."""

    def __init__(self, times, folder, as_kind):
        lines = load("ta_feng").sales.filter(pl.col("customer") % 10 < times)
        self.lines = lines.sort("date", "customer").select(
            "item",
            "date",
            "customer",
            pl.col(LEVELS).last().over("item"),
            tid=pl.struct("customer", "date").rle_id(),
            utility="sales",
        )
        self.times, self.folder, self.as_kind = times, folder, as_kind
        self.sales = as_kind(self.lines)

    def ask(self, function, *first, **keywords):
        return partial(function, *first, self.sales, **DATA, **keywords)

    def file(self, name, write):
        if not (path := self.folder / f"{self.times}-{name}").exists():
            write(path)
        return path

    @cached_property
    def dataset(self):
        return clhui.prepare(self.sales, **DATA)

    @cached_property
    def mined(self):
        return self.dataset.mine("1%")

    @cached_property
    def bundles(self):
        return self.dataset.find_bundles()

    @cached_property
    def many_rows(self):
        """A result that grows with the sales."""
        return self.dataset.mine(top_k=20_000 * self.times, max_len=3, metrics=True)

    @property
    def pair(self):
        return list(next(iter(self.bundles["itemset"])))

    @property
    def baskets(self):
        return self.lines.group_by("tid", maintain_order=True).agg(
            pl.col("item", "utility").cast(str)
        )


def shopify(shop, path):
    columns = {
        "Name": pl.format("#{}", "tid"),
        "Email": pl.format("{}@example.org", "customer"),
        "Financial Status": pl.when(pl.col("tid").is_first_distinct()).then(pl.lit("paid")),
        "Discount Amount": pl.when(pl.col("tid").is_first_distinct()).then(pl.col("tid") % 3),
        "Created at": pl.format("{} 10:00:00 +0800", "date"),
        "Lineitem quantity": 1,
        "Lineitem name": pl.format("{} - {}", "subclass", "item"),
        "Lineitem price": "utility",
    }
    shop.lines.select(**columns).write_csv(path)


def basket_rows(shop, path):
    rows = shop.baskets.select(pl.col("item").list.join(","))
    rows.write_csv(path, include_header=False, quote_style="never")


def spmf_lines(shop, path):
    rows = shop.baskets.select(
        pl.format("{}:0:{}", *(pl.col(c).list.join(" ") for c in ("item", "utility")))
    )
    rows.write_csv(path, include_header=False)


def wide(shop):
    flags = shop.lines.pivot("category", index="tid", values="utility", aggregate_function="len")
    return partial(clhui.from_wide, shop.as_kind(flags))


def reading(function, name, write, **keywords):
    return lambda shop: partial(function, shop.file(name, partial(write, shop)), **keywords)


def writing(extension):
    return lambda s: partial(clhui.write_results, s.many_rows, s.folder / f"rows.{extension}")


def saved(shop, path):
    clhui.write_results(shop.many_rows, path)


def explored(shop):
    return lambda: shop.ask(clhui.explore)().save(shop.folder / "page.html")


CALLS = {
    "prepare": lambda s: s.ask(clhui.prepare),
    "mine_clhui": lambda s: s.ask(clhui.mine_clhui, minutil="1%"),
    "mine_clhui, by week": lambda s: s.ask(clhui.mine_clhui, top_k=100, every="week"),
    "find_bundles": lambda s: s.ask(clhui.find_bundles),
    "explain_bundle": lambda s: s.ask(clhui.explain_bundle, s.pair),
    "find_companions": lambda s: s.ask(clhui.find_companions, None),
    "compare_itemsets": lambda s: s.ask(clhui.compare_itemsets, s.bundles, every="week"),
    "find_baskets": lambda s: s.ask(clhui.find_baskets, s.pair),
    "find_customers": lambda s: s.ask(clhui.find_customers, s.pair),
    "cover_itemsets": lambda s: s.ask(clhui.cover_itemsets, s.mined, pick=10),
    "measure_itemsets": lambda s: s.ask(clhui.measure_itemsets, s.mined),
    "association_rules": lambda s: s.ask(clhui.association_rules, s.mined),
    "explore": explored,
    "explode_members": lambda s: partial(clhui.explode_members, s.many_rows, s.dataset),
    "taxonomy_from_columns": lambda s: partial(clhui.taxonomy_from_columns, s.sales, LEVELS),
    "from_wide": wide,
    "plot_itemsets": lambda s: partial(clhui.plot_itemsets, s.many_rows),
    "plot_changes": lambda s: partial(
        clhui.plot_changes, s.dataset.compare_itemsets(s.bundles, every="month")
    ),
    "plot_trends": lambda s: partial(
        clhui.plot_trends, s.dataset.measure_itemsets(s.bundles, every="week")
    ),
    "plot_taxonomy": lambda s: s.ask(clhui.plot_taxonomy),
    "plot_thresholds": lambda s: s.ask(clhui.plot_thresholds, minutil="1%"),
    **{f"write_results, {kind}": writing(kind) for kind in ("csv", "xlsx", "parquet")},
}
READERS = {
    "read_table": reading(
        clhui.read_table,
        "s.csv",
        lambda s, path: s.lines.write_csv(path),
        ids=["tid", "item"],
        amounts="utility",
    ),
    "read_export": reading(clhui.read_export, "orders.csv", shopify),
    "read_baskets": reading(clhui.read_baskets, "baskets.csv", basket_rows),
    "read_spmf": reading(clhui.read_spmf, "spmf.txt", spmf_lines),
    **{f"read_results, {k}": reading(clhui.read_results, f"r.{k}", saved) for k in ("csv", "xlsx")},
}
COMMANDS = {
    "prepare": lambda _: ["summary"],
    "mine_clhui": lambda _: ["mine", "--minutil", "1%"],
    "mine_clhui, by week": lambda _: ["mine", "--top-k", "100", "--every", "week"],
    "find_bundles": lambda _: ["bundles"],
    "explain_bundle": lambda s: ["explain", "--of", ",".join(s.pair)],
    "find_companions": lambda _: ["companions"],
    "compare_itemsets": lambda _: ["compare", "--every", "week"],
    "find_customers": lambda s: ["customers", "--of", ",".join(s.pair)],
    "cover_itemsets": lambda _: ["mine", "--minutil", "1%", "--pick", "10"],
    "explore": lambda s: ["bundles", "-o", s.folder / "page.html"],
}


def seconds(call, rounds):
    fastest = min(once(call).seconds for _ in range(rounds))
    plt.close("all")
    return duration(fastest)


def cells(name, polars, pandas, rounds):
    """The readers give Polars frames. The command reads Parquet, and its time is the process's."""
    yield seconds((CALLS | READERS)[name](polars), rounds)
    yield seconds(CALLS[name](pandas), rounds) if name in CALLS else ""
    if name not in COMMANDS:
        yield ""
        return
    source = polars.file("s.parquet", polars.lines.write_parquet)
    command = [sys.executable, "-m", "clhui_frames", *COMMANDS[name](polars), source, *FLAGS]
    yield seconds(partial(subprocess.run, command, capture_output=True, check=True), rounds)


def main():
    warnings.simplefilter("ignore", UserWarning)
    logging.disable()
    plt.switch_backend("agg")
    functions = {name for name in clhui.__all__ if name.islower()}
    assert functions == {name.partition(",")[0] for name in CALLS | READERS}
    print(machine())
    with tempfile.TemporaryDirectory() as folder:
        small, large = (
            [
                Shop(times, Path(folder), kind)
                for kind in (pl.DataFrame.clone, pl.DataFrame.to_pandas)
            ]
            for times in (1, 10)
        )
        print(f"{small[0].lines.height:,} lines, and {large[0].lines.height:,}")
        ways = ["Polars", "pandas", "command"]
        names = [n for n in CALLS | READERS if not sys.argv[1:] or n.partition(",")[0] in sys.argv]
        rows = ((f"`{n}`", *cells(n, *small, 2), *cells(n, *large, 2)) for n in names)
        print_table(["function", *ways, *(f"{way}, ten times" for way in ways)], rows)


if __name__ == "__main__":
    main()
