"""Small random shops, frames of every kind, and the sample data."""

import random
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

from benchmarks import datasets
from tests.naive import Naive

ROOT = Path(__file__).parents[1]
DATA = ROOT / "data"
GROCERY = DATA / "grocery"

KINDS = {
    "polars": lambda frame: frame,
    "lazy": pl.DataFrame.lazy,
    "pandas": pl.DataFrame.to_pandas,
    "pandas-arrow": lambda frame: frame.to_pandas(use_pyarrow_extension_array=True),
    "arrow": pl.DataFrame.to_arrow,
}

needs_benchmark_data = pytest.mark.skipif(
    not datasets.FOLDER.is_dir(), reason="the benchmark data is absent: see docs/performance.md"
)

# Random shops often have what would be a mistake in real ones, such as baskets of one item only.
tolerates_odd_shops = pytest.mark.filterwarnings(
    "ignore:No basket has two items",
    "ignore:.* lacks .* sold item",
    "ignore:.* like an order's total",
    "ignore:Many receipts of .* have lines with different",
    "ignore:The taxonomy spells",
    "ignore:exclude= leaves none",
)


def records(result):
    """A result of any kind as dictionaries, with tuples for lists."""
    if hasattr(result, "to_pylist"):
        result = pl.from_arrow(result)
    rows = result.to_dicts() if isinstance(result, pl.DataFrame) else result.to_dict("records")
    return [{k: tuple(v) if isinstance(v, list) else v for k, v in row.items()} for row in rows]


def rows_of(result):
    return [(row["itemset"], row["utility"], row["levels"]) for row in records(result)]


def worths(result):
    return {itemset: utility for itemset, utility, _ in rows_of(result)}


def sales_frame(*lines, amount="utility"):
    return pl.DataFrame(lines, ["tid", "item", amount], orient="row")


def edge_frame(*edges):
    return pl.DataFrame(edges, ["child", "parent"], orient="row")


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    return path


def sample(name="grocery"):
    return pl.read_csv(DATA / name / "sales.csv"), pl.read_csv(DATA / name / "taxonomy.csv")


class Shop:
    """Uneven forests, chains, repeated and free lines; by the seed, cents, losses and text ids."""

    def __init__(self, seed, *, graph=False, baskets=12):
        self.rng = rng = random.Random(seed)
        numbers = rng.sample(range(-3, 30), rng.randint(3, 13))
        self.nodes = nodes = numbers if rng.random() < 0.5 else [f"n{n}" for n in numbers]
        linked = rng.choice([0, 0.5, 0.8, 0.9, 1]) if not graph else 0.9
        self.edges = [
            (node, parent)
            for place, node in enumerate(nodes[1:], 1)
            if rng.random() < linked
            for parent in rng.sample(nodes[:place], min(place, rng.randint(1, 1 + graph)))
        ]
        self.keywords = {
            "allow_multiple_parents": graph,
            "allow_category_sales": rng.random() < 0.2,
        }
        categories = {parent for _, parent in self.edges}
        items = [n for n in nodes if n not in categories or self.keywords["allow_category_sales"]]
        lowest, unit = rng.choice([0, 1, -6]), rng.choice([1, Decimal("0.01"), Decimal("0.35")])
        self.lines = [
            (tid, rng.choice(items), rng.randint(lowest, 12) * unit)
            for tid in range(rng.randint(1, baskets))
            for _ in range(rng.randint(1, 6))
        ]
        if self.edges:  # some sold item must be in the taxonomy
            self.lines.append((0, self.edges[-1][0], unit))
        rng.shuffle(self.lines)
        self.naive = Naive(self.lines, self.edges)
        known = {node for edge in self.edges for node in edge} | {line[1] for line in self.lines}
        self.nodes = [node for node in nodes if node in known]

        amounts = [(t, i, a if isinstance(a, int) else float(a)) for t, i, a in self.lines]
        self.sales = sales_frame(*amounts)
        self.taxonomy = edge_frame(*self.edges) if self.edges else None

    def threshold(self):
        """Exactly what some itemset is worth, where a comparison is easiest to get wrong."""
        worth = self.rng.choice(sorted(u for u in self.naive.everything.values() if u > 0) or [1])
        return Decimal(worth.numerator) / worth.denominator

    def filters(self, *names):
        rng = self.rng
        values = {
            "min_len": rng.randint(1, 2),
            "max_len": rng.randint(2, 3),
            "min_level": rng.randint(1, 2),
            "max_level": rng.randint(2, 3),
            "same_level": True,
            "must_contain": rng.sample(self.nodes, min(len(self.nodes), rng.randint(1, 2))),
            "distinct_at_level": rng.randint(1, 2),
            "min_baskets": rng.randint(1, 4),
            "min_adjusted_lift": rng.choice([0.87, 1.03, 1.21]),
            "min_interest": rng.choice([0.9, 1, 1.1]),
            "keep": rng.choice(["closed", "maximal"]),
            "top_k": rng.choice([1, 3, 10, 10_000]),
        }
        return {name: values[name] for name in names}


TREE_ONLY = ["distinct_at_level", "min_interest"]
FILTERS = [
    *("min_len", "max_len", "min_level", "max_level", "same_level", "must_contain"),
    *("min_baskets", "min_adjusted_lift", "keep", "top_k", *TREE_ONLY),
]
