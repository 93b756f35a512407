"""How much a question on 13 of 52 weeks fetches from a wide table in S3.

python -m benchmarks.remote
"""

import datetime
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from benchmarks.bucket import serving
from benchmarks.harness import duration, machine, once, print_table
from benchmarks.shapes import resampled_journey

LINES, WEEKS, ASKED = 15_000_000, 52, range(40, 53)
MONDAY = datetime.datetime(2025, 12, 29)
NEEDED = ["tid", "item", "utility", "date", "store"]


def week_of_sales(week):
    """Five columns that the question needs, and twenty that it does not."""
    sales, rng = resampled_journey(LINES // WEEKS, week), np.random.default_rng(week)
    basket = pl.col("basket_id")
    seconds = basket.rank("dense").cast(pl.Int64) * (7 * 86_400 - 1) // basket.n_unique()
    return sales.select(
        tid=basket,
        item="product_id",
        utility="sales_value",
        date=pl.lit(MONDAY) + pl.duration(weeks=week - 1, seconds=seconds),
        store=basket % 300,
        **{f"cost_{n}": rng.integers(10_000, size=len(sales)) / 100 for n in range(10)},
        **{
            f"note_{n}": "note "
            + pl.Series(rng.integers(10 ** (1 + n // 2), size=len(sales))).cast(pl.String)
            for n in range(10)
        },
    )


def needed_bytes(path):
    metadata = pq.read_metadata(path)
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = (group.column(at) for group in groups for at in range(metadata.num_columns))
    return sum(chunk.total_compressed_size for chunk in chunks if chunk.path_in_schema in NEEDED)


def rows(folder, bucket):
    paths = {week: folder / f"week={week}" / "0.parquet" for week in range(1, WEEKS + 1)}
    bucket.create("sales")
    for week, path in paths.items():
        path.parent.mkdir()
        pq.write_table(week_of_sales(week).to_arrow(), path)
        bucket.write("sales", f"week={week}/0.parquet", path.read_bytes())
    needed = sum(needed_bytes(paths[week]) for week in ASKED)
    stored = sum(path.stat().st_size for path in paths.values())
    print(
        f"Stored: {stored / 1e6:,.0f} MB. The needed columns of those weeks: {needed / 1e6:.1f} MB."
    )

    def answer(source, *flags):
        output = folder / ".answer.csv"
        command = ["-m", "clhui_frames", "mine", source, "--top-k", "20", "-o", output, *flags]
        run = subprocess.run([sys.executable, *command], capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        return output.read_text()

    by_week = ["--where", f"week >= {ASKED[0]}"]
    by_date = ["--where", f"date >= '{MONDAY + datetime.timedelta(weeks=ASKED[0] - 1):%F}'"]
    expected = answer(str(folder), *by_week)
    for label, flags in [
        ("by the folders' week", by_week),
        ("by the date in the files", by_date),
        ("by week, on Dask", [*by_week, "--scheduler", "local"]),
    ]:
        bucket.forget()
        login = ["--storage-options", json.dumps(bucket.options)]
        run = once(lambda flags=flags, login=login: answer("s3://sales", *flags, *login))
        assert run.result == expected
        sent = bucket.sent().total()
        yield (
            label,
            f"{sent / 1e6:.1f} MB",
            f"{sent / needed:.2f}",
            len(bucket.requests()),
            duration(run.seconds),
        )


def main():
    print(machine())
    with tempfile.TemporaryDirectory() as folder, serving() as bucket:
        measured = list(rows(Path(folder), bucket))
    print_table(
        ["the weeks are chosen", "fetched", "times the needed", "requests", "time"], measured
    )


if __name__ == "__main__":
    main()
