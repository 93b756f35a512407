"""Write the synthetic grocery sample beside this file: `python data/make_grocery.py`.

Shoppers draw their products independently, by popularity. The only real associations are BUNDLES.
"""

import csv
import random
from calendar import monthrange
from pathlib import Path

SEED = 20
BASKETS = 4_000
STORES = ["Harbour", "Hillside", "Old Town"]

# department -> category -> (product, price, popularity)
SHELVES = {
    "Bakery": {
        "Bread": [("Sourdough loaf", 3.8, 6), ("Baguette", 1.6, 7), ("Burger buns", 2.2, 3)],
        "Cakes": [("Carrot cake", 6.5, 1), ("Cinnamon roll", 3.1, 3), ("Crème brûlée", 4.75, 1)],
    },
    "Dairy": {
        "Milk": [("Whole milk", 1.35, 10), ("Skimmed milk", 1.25, 6), ("Oat milk", 2.1, 3)],
        "Cheese": [("Cheddar", 4.4, 3), ("Brie", 5.25, 1), ("Gruyère", 6.9, 1)],
        "Yoghurt": [("Greek yoghurt", 2.39, 4), ("Berry yoghurt", 1.15, 4)],
    },
    "Drinks": {
        "Wine": [("Rioja", 9.5, 1), ("Merlot", 7.99, 2), ("Riesling", 8.75, 1)],
        "Coffee": [("Espresso beans", 8.2, 2), ("Filter coffee", 5.6, 3)],
        "Soft drinks": [("Cola", 1.89, 6), ("Lemonade", 1.49, 3), ("Sparkling water", 0.79, 5)],
    },
    "Household": {
        "Cleaning": [("Dish soap", 2.49, 3), ("Laundry powder", 9.99, 2)],
        "Paper": [("Kitchen roll", 3.3, 3), ("Tissues", 1.7, 3)],
    },
    "Meat": {
        "Beef": [("Beef patties", 5.9, 1), ("Sirloin steak", 12.5, 2)],
        "Poultry": [("Chicken breast", 6.45, 4), ("Chicken wings", 4.2, 2)],
    },
    "Pantry": {
        "Pasta": [("Spaghetti", 1.45, 2), ("Penne", 1.39, 2), ("Tagliatelle", 2.25, 1)],
        "Sauces": [("Tomato sauce", 2.6, 2), ("Pesto", 3.45, 1), ("Arrabbiata", 2.85, 1)],
        "Snacks": [("Crisps", 1.99, 5), ("Salted almonds", 3.75, 2), ("Dark chocolate", 2.3, 4)],
    },
    "Produce": {
        "Fruit": [("Apples", 2.49, 7), ("Bananas", 1.29, 9), ("Strawberries", 3.99, 3)],
        "Vegetables": [("Carrots", 0.99, 6), ("Tomatoes", 2.19, 6), ("Spinach", 1.79, 3)],
    },
}

# Two products or categories, and the share of baskets that get one product of each.
BUNDLES = [
    ("Beef", "Burger buns", 0.013),
    ("Pasta", "Sauces", 0.06),
    ("Wine", "Cheese", 0.035),
]

PRODUCTS = [
    {"item": item, "department": department, "category": category, "price": price, "weight": weight}
    for department, categories in SHELVES.items()
    for category, products in categories.items()
    for item, price, weight in products
]


def draw(rng, products, count=1):
    return rng.choices(products, [product["weight"] for product in products], k=count)


def fill_basket(rng):
    products = draw(rng, PRODUCTS, 1 + int(rng.expovariate(1 / 3)))
    for *members, share in BUNDLES:
        if rng.random() < share:
            for member in members:
                products += draw(rng, [p for p in PRODUCTS if member in (p["item"], p["category"])])
    return {product["item"]: product["price"] for product in products}


def date_of(basket):
    """Half of the baskets are spread over January, and half over February."""
    months, place = divmod(2 * basket, BASKETS)
    day = 1 + place * monthrange(2026, 1 + months)[1] // BASKETS
    return f"2026-{1 + months:02}-{day:02}"


def sales_rows():
    rng = random.Random(SEED)
    for basket in range(BASKETS):
        store, date = rng.choice(STORES), date_of(basket)
        for item, price in fill_basket(rng).items():
            qty = rng.choices([1, 2, 3], [7, 2, 1])[0]
            yield 1001 + basket, store, date[:7], date, item, qty, f"{price:.2f}"


def write(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def main(folder):
    folder.mkdir(exist_ok=True)
    edges = [(p["category"], p["department"]) for p in PRODUCTS]
    edges += [(p["item"], p["category"]) for p in PRODUCTS]
    levels = ["item", "department", "category"]
    sales_header = ["tid", "store", "month", "date", "item", "qty", "unit_profit"]
    write(folder / "sales.csv", sales_header, sales_rows())
    write(folder / "taxonomy.csv", ["child", "parent"], dict.fromkeys(edges))
    write(folder / "products.csv", levels, ([p[column] for column in levels] for p in PRODUCTS))


if __name__ == "__main__":
    main(Path(__file__).parent / "grocery")
