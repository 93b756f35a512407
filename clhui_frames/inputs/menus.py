"""The hierarchy of a known export: categories, products, and the variants that are sold."""

import polars as pl

from ..core.taxonomy import SEPARATOR
from .vendors import VARIANT

_item, _product, _category = map(pl.col, ["item", "product", "category"])


def with_listed_products(lines: pl.DataFrame, listed: pl.DataFrame) -> pl.DataFrame:
    """Find each line in a list of products: by its name, or else by a SKU that one product has.

    A title may hold a dash too, so the longest one that starts the name is its product.
    """
    titles = set(listed["product"].drop_nulls())

    def title_of(name: str) -> str | None:
        while name and name not in titles:
            name = name.rpartition(VARIANT)[0]
        return name or None

    is_whole = ~pl.col("sku").str.contains(r"(?i)^\d([.,]\d+)?e\+\d+$")
    by_sku = listed.filter(is_whole).unique(["sku", "product"]).unique("sku", keep="none")
    by_name = {name: title_of(name) for name in lines["item"].unique()}
    product = pl.coalesce(
        _item.replace_strict(by_name, return_dtype=pl.String),
        pl.col("sku").replace_strict(by_sku["sku"], by_sku["product"], default=None),
        _product,
    )
    sorted_in = listed.drop_nulls(["product", "category"]).unique("product", keep="first")
    category = product.replace_strict(sorted_in["product"], sorted_in["category"], default=None)
    return lines.with_columns(product=product, category=category)


def with_one_category(lines: pl.DataFrame) -> pl.DataFrame:
    """From each list of categories, the one that is likeliest to be a shelf and not an offer.

    That is one which is some product's only category, and then the one with the most products.
    """
    # A comma with a space after it is part of a name.
    names = _category.str.extract_all(r"(, |[^,])+").alias("name")
    listed = lines.select("product", "category").drop_nulls().unique().with_columns(names)
    listed = listed.with_columns(is_sole=pl.col("name").list.len() == 1).explode("name")
    ranks = listed.group_by("name").agg(pl.col("is_sole").any(), products=_product.n_unique())
    best_first = listed.select("category", "name").join(ranks, "name")
    best_first = best_first.sort("is_sole", "products", "name", descending=[True, True, False])
    chosen = best_first.unique("category", keep="first")
    category = _category.replace_strict(
        chosen["category"], chosen["name"], default=None, return_dtype=pl.String
    )
    return lines.with_columns(category)


def with_hierarchy(lines: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """(The lines with their final items, `child` and `parent`.) The lines are in order of time.

    Nodes keep their plain names, but where two would share one. What has been moved to another
    product or category is under its latest.
    """
    lines = lines.with_columns(product=_product.last().over(_item))
    has_variants = pl.lit(lines.filter(_item != _product)["product"].unique()).implode()
    is_plain = _item.is_in(has_variants)
    lines = lines.with_columns(
        item=pl.when(is_plain).then(_item + f"{VARIANT}Regular").otherwise(_item),
        product=pl.when(is_plain).then(_item).otherwise(_product),
    )
    products = lines.group_by("product", maintain_order=True).agg(_category.drop_nulls().last())
    names = pl.lit(pl.concat([lines["item"].unique(), products["product"]])).implode()

    def as_node(path: pl.Expr) -> pl.Expr:
        return pl.when(path.is_in(names)).then(path + " (category)").otherwise(path)

    variants = lines.filter(_item != _product).unique("item", keep="last", maintain_order=True)
    edges = [
        variants.select(child=_item, parent=_product),
        products.select(child=_product, parent=as_node(_category)),
        _along_paths(products["category"]).select(
            as_node(pl.col(end)) for end in ("child", "parent")
        ),
    ]
    return lines, pl.concat(edges)


def _along_paths(categories: pl.Series) -> pl.DataFrame:
    """`child` and `parent` for each step of the paths, such as `Office > Desks` under `Office`."""
    parents = {}
    for path in categories.drop_nulls().unique(maintain_order=True):
        while SEPARATOR in path:
            parents[path] = path.rpartition(SEPARATOR)[0]
            path = parents[path]
    return pl.DataFrame(
        list(parents.items()), {"child": pl.String, "parent": pl.String}, orient="row"
    )
