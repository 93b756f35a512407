import csv
import gzip
import io
import random

import numpy as np
import polars as pl
import pytest

from clhui_frames import InputError, InputWarning, read_table
from tests.cases import workbook

CLEAN = "tid,item,price\n1,Crème,2.39\n1,007,1234.5\n2,NA,-3\n"
EXPECTED = [("1", "Crème", 2.39), ("1", "007", 1234.5), ("2", "NA", -3.0)]

reads_windows_text = pytest.mark.filterwarnings("ignore:.* was read as Windows-1252")


@pytest.fixture
def read(tmp_path):
    def read(content, name="sales.csv", **keywords):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **{"ids": ["tid", "item"], "amounts": "price"} | keywords)

    return read


@pytest.fixture
def amounts(read):
    def amounts(cells, separator=";", **keywords):
        text = io.StringIO()
        rows = [("tid", "item", "price"), *((1, "a", cell) for cell in cells)]
        csv.writer(text, delimiter=separator).writerows(rows)
        return read(text.getvalue(), **keywords)["price"].to_list()

    return amounts


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.strip(),
        *(CLEAN.replace(",", separator) for separator in [";", "\t", "|", ", ", " ; "]),
        CLEAN.replace(",", ";").replace(".", ","),
        *(CLEAN.replace("\n", end) for end in ["\r\n", "\r", ",\n", ",,,\r\n", "\n\n", "\n,,\n"]),
        *(CLEAN.encode(encoding) for encoding in ["utf-8-sig", "cp1252", "utf-16"]),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        "Sales, March\n\n" + CLEAN,
        'Sales,,\n"Printed\nby item",,\n,,\n' + CLEAN,
        CLEAN.replace("\n", "\r") + "\n",
        ("Title\n" + CLEAN).replace("\n", "\r\r\n"),
        CLEAN.replace("2,NA", "\ufefftid,item,price\n2,NA"),
        'tid,item,price\n1,="Crème",2.39\n1,="007",1234.5\n2,="NA",-3\n',
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("tid,item,price", '"TID"," Item ",PRICE'),
        CLEAN.replace(",Crème", ', "Crème"'),
        CLEAN.replace("2,NA", "tid,item,price\n2,NA"),
        'price,note,item,tid\n2.39,12" pizza,Crème,1\n1234.5,"a,\n""b""",007,1\n-3,,NA,2\n',
    ],
)
@reads_windows_text
def test_text_as_people_save_it(read, content):
    assert read(content).rows() == EXPECTED


@reads_windows_text
def test_gzip(read):
    assert read(gzip.compress(CLEAN.encode("cp1252")), "sales.csv.gz").rows() == EXPECTED


def test_flags_override(read):
    content = "tid:item:price\n1:Łódź:1,234\n".encode("cp1250")
    result = read(content, separator=":", encoding="cp1250", decimal=",")
    assert result.rows() == [("1", "Łódź", 1.234)]


@reads_windows_text
def test_the_first_accent_may_come_late(read):
    content = (CLEAN.replace("è", "e") + "3,x,1\n" * 100_000 + "4,Gruyère,1\n").encode("cp1252")
    assert read(content)["item"][-1] == "Gruyère"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["$2.39 ", "1,234.50", "(3.50)", "3.50-", "-$1", "$-1", " $ -  "],
            [2.39, 1234.5, -3.5, -3.5, -1, -1, 0],
        ),
        (["1.234,50 €", "2,5", "\N{MINUS SIGN}7", "+3", ",5"], [1234.5, 2.5, -7, 3, 0.5]),
        (["1\N{NARROW NO-BREAK SPACE}234,5", "EUR 1 000"], [1234.5, 1000]),
        (["1'234.50", "12,34,567.5", "1.5E+3"], [1234.5, 1234567.5, 1500]),
        (["\uff12\uff0e\uff15", "1.5"], [2.5, 1.5]),
        (["12,-", "3,50", "3,50-"], [12, 3.5, -3.5]),
        (["Fr. 12.\N{EN DASH}", "1.5"], [12, 1.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1,234", "0,350"], [1.234, 0.35]),
        (["1.234", "2.5"], [1.234, 2.5]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["9007199254740993", ""], [9007199254740993, None]),
    ],
)
def test_amounts_go_by_one_convention(amounts, cells, expected):
    assert amounts(cells) == expected


def test_a_comma_separated_file_has_decimal_points(amounts):
    assert amounts(["1.234", "5"], ",") == [1.234, 5]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1,234", "5"], "line 2: column 'price' has a mark .*'1,234'.*decimal="),
        (["5", "1.234"], "line 3: .*decimal="),
        (["2.39", "2.49", "2,59"], "line 4: .* other than an amount in 1 row: '2,59'"),
        (["$1", "€1"], "line 3: .*another currency"),
        *(
            ([cell, "1.5"], "line 2: .*other than an amount")
            for cell in ["nan", "inf", "5%", "2k", "1-2", "--1", "1$2", "1 2", "-", "\u0663"]
        ),
    ],
)
def test_unclear_amounts_are_refused(amounts, cells, message):
    with pytest.raises(InputError, match=message):
        amounts(cells)


def test_any_number_in_any_style(amounts):
    rng = random.Random(0)
    for thousands, mark in [(",", "."), (".", ","), (" ", ","), ("'", "."), ("", ","), ("", ".")]:
        numbers = [
            rng.randrange(10 ** rng.randint(1, 13)) / 100 * rng.choice([1, -1]) for _ in range(300)
        ]
        digits = [
            f"{abs(n):,.2f}".translate({ord(","): thousands, ord("."): mark}) for n in numbers
        ]
        cells = [
            rng.choice(
                ["({} €)", "{}-", "-€{}", "€ -{}"] if n < 0 else ["{}", "{} €", "€{}"]
            ).format(text)
            for n, text in zip(numbers, digits, strict=True)
        ]
        assert amounts(cells) == numbers


def test_ids_are_kept_as_typed(read):
    ids = [*map(str, range(10_000)), "85123A", "007", "123456789012345678", "1.0"]
    assert read("tid,item,price\n" + "".join(f"1,{i},1\n" for i in ids))["item"].to_list() == ids


def test_a_parent_column_as_pandas_saves_it(read):
    frame = read("child,parent\n1,10.0\n10,\n", ids=["child", "parent"], amounts=[])
    assert frame.rows() == [("1", "10"), ("10", None)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (
            "Title\ntid;sku;price\n1;2;3\n",
            "no column 'item'. Its columns are 'tid', 'sku', 'price'",
        ),
        ("tid,item,price,price\n1,a,1,2\n", "2 columns that could be 'price'"),
        (CLEAN + "3,a,2,39\n", "line 5 has more cells than the header's 3"),
        (CLEAN + '3,"a,2\n4,b,1\n', "line 5 has a quote that is not closed"),
        ('tid,price,item\n1,5,"12" pie"\n1,2,b\n2,7,"12" pie"\n', "line 2 has a quote"),
        ('tid,item,price,note\n1,a,5,"12 pie\n1,b,2,\n2,a,7,"12 pie\n', "line 2 has a quote"),
        ("tid,item,price\n" + "1,a,1\n" * 1200 + "1,a,0x1F\n", "line 1202: .*other than an amount"),
        (CLEAN + "tid,price,item\n3,4,5\n", "line 5: .*other than an amount"),
        (CLEAN + "1.23457E+17,a,1\n", "line 5: .*a spreadsheet has rounded"),
        (bytes(range(256)) * 3 + b"\x81", "encoding=|no column"),
    ],
)
def test_broken_files_are_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_incomplete_rows_are_named_by_their_lines_or_skipped(read):
    content = 'Title\ntid,item,price\n1,"a\nb",2\n\n2, ,3\nTotal,,5\n'
    with pytest.raises(InputError, match="sales.csv lines 6, 7: 'item' is empty.*skip_incomplete"):
        read(content, required=["tid", "item"])
    with pytest.warns(UserWarning, match="Skipped 2 incomplete rows"):
        assert read(content, skip_incomplete=True).rows() == [("1", "a\nb", 2)]


def test_daily_files_as_a_list_a_folder_or_a_glob(tmp_path):
    (tmp_path / "01.csv").write_text("tid,item,price\n1,a,2\n")
    (tmp_path / "02.csv").write_text("Price;Item;Tid\n2,5;b;2\n")
    (tmp_path / "03.csv").write_text("tid,item,price\n")
    (tmp_path / "._01.csv").write_bytes(b"\0")
    for source in [tmp_path, tmp_path / "0*.csv", [tmp_path / "01.csv", tmp_path]]:
        assert read_table(source, ids="item", amounts="price").rows() == [("a", 2), ("b", 2.5)]
    (tmp_path / "04.csv").write_text("tid,item,price\n\n3,c,free\n")
    with pytest.raises(InputError, match=r"04\.csv line 3"):
        read_table(tmp_path, ids="item", amounts="price")
    pl.DataFrame({"item": "a", "price": 2}).write_parquet(tmp_path / "01.parquet")
    with pytest.raises(InputError, match="mixes formats"):
        read_table(tmp_path, ids="item", amounts="price")


def test_hive_partitioned_parquet(tmp_path):
    for store, item, price in [("007", 1, 2), ("1.10", 1, np.float32(2.39)), ("7", 2.0, 2.5)]:
        (tmp_path / f"store={store}").mkdir()
        pl.DataFrame({"Item": item, "price": np.array([price])}).write_parquet(
            tmp_path / f"store={store}/0.parquet"
        )
    (tmp_path / "_SUCCESS").touch()
    frame = read_table(tmp_path, ids=["store", "item"], amounts="price")
    assert frame.rows() == [("007", 1, 2), ("1.10", 1, 2.39), ("7", 2, 2.5)]


def test_a_workbook_with_a_cover_and_a_title(tmp_path):
    rows = [
        [],
        ["March"],
        ["TID", "Item", "Price"],
        [1, "Crème", 2.39],
        [],
        [1, "007", "1,234.50"],
        [2, "NA", -3],
    ]
    path = workbook(tmp_path / "sales.xlsx", cover=[["Report"]], sales=rows)
    assert read_table(path, ids=["tid", "item"], amounts="price").rows() == EXPECTED
    path = workbook(tmp_path / "sales.xlsx", march=rows, april=[*rows, ["Total", None, 9]])
    with pytest.raises(InputError, match="on the sheets 'march', 'april'. Set sheet="):
        read_table(path, ids="item")
    with pytest.raises(InputError, match="row 8: 'Item' is empty"):
        read_table(path, ids=["tid", "item"], sheet="april", required="item")


@pytest.mark.parametrize("name", ["sales.parquet", "sales.xlsx", "sales.csv.gz"])
def test_a_file_that_is_not_what_its_name_says(read, name):
    with pytest.raises(InputError, match=f"Cannot read .*{name}"):
        read(CLEAN, name)


def test_a_workbooks_numbers_go_by_no_convention_and_long_ones_are_no_ids(tmp_path):
    rows = [["item", "price"], ["a", 1.125], ["b", -2.5], ["c", "3,50"], ["1234567890123456789", 7]]
    path = workbook(tmp_path / "sales.xlsx", sales=rows)
    for decimal in (None, ","):
        frame = read_table(path, ids="item", amounts="price", decimal=decimal)
        assert frame["price"].to_list() == [1.125, -2.5, 3.5, 7]
    workbook(path, sales=[*rows, [123456789012345678, 1]])
    with pytest.raises(InputError, match="row 6: .*a spreadsheet has rounded"):
        read_table(path, ids="item")


def test_a_workbooks_text_may_have_points_between_thousands(tmp_path):
    path = workbook(tmp_path / "sales.xlsx", sales=[["price"], ["2.300"], [1.125], ["950"]])
    with pytest.raises(InputError, match="row 2: .*thousands or decimals.*decimal="):
        read_table(path, amounts="price")
    assert read_table(path, amounts="price", decimal=",")["price"].to_list() == [2300, 1.125, 950]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.csv", "price\n¥300\n".encode(), "b.csv line 2: .*another currency"),
        ("a.csv.gz", gzip.compress(b"price\n$1\n"), "would count twice"),
    ],
    ids=["currency", "copy"],
)
def test_a_folders_files_are_checked_together(tmp_path, name, content, message):
    (tmp_path / "a.csv").write_text("price\n$1\n")
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path, amounts="price")


def test_a_required_column_need_not_be_one_to_return(read):
    with pytest.raises(InputError, match="line 5: 'tid' is empty"):
        read(CLEAN + ",b,3\n", ids="item", required="tid")


@pytest.mark.parametrize(
    "rows",
    [
        "1,tea,1,234.50,\n1,jam,2.00,\n",
        "1,tea,1,234.50,\n1,jam,2,000.00,\n\n2,jam,2.00,\n",
        '1,"tea, green",1,234.50,,\n1,jam,2.00,,\n',
        "1,tea,1,234.50\n1,jam,2.00\n",
    ],
)
def test_an_unquoted_comma_before_an_empty_last_column(read, rows):
    with pytest.raises(InputError, match="line 2 has .*Put quotes around"):
        read("tid,item,price,note\n" + rows)


@pytest.mark.parametrize(
    "note", ['"Best" seller', '"Mug "Best Dad" red"', '"say \\"hi\\" now"', '"x" ', '"12" pie"']
)
def test_odd_quotes_in_an_unused_column_do_no_harm(read, note):
    content = f"tid,item,price,note\n1,a,5,{note}\n1,b,2,\n2,a,7,{note}\n"
    assert read(content).rows() == [("1", "a", 5), ("1", "b", 2), ("2", "a", 7)]


def test_a_quote_that_is_escaped_with_a_backslash_is_explained(read):
    with pytest.raises(InputError, match="line 2 has a quote.*double the quotes"):
        read('tid,item,price\n1,"12\\" pizza",5\n1,tea,2\n')


@pytest.mark.parametrize(
    "content",
    [
        "tid,item,price\n1,牛乳,5\n1,牛丼,3\n1,　,1\n".encode("shift_jis"),
        b"\xef\xbb\xbf" + CLEAN.encode("cp1252"),
        CLEAN.encode("utf-16") + b"\x00\xd8",
    ],
)
def test_bytes_that_mean_nothing_are_refused(read, content):
    with pytest.raises(InputError, match="bytes that mean nothing.*encoding="):
        read(content)


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        ("tid,item,price\n1,чай,2\n".encode("cp1251"), "1,÷àé,2"),
        (CLEAN.replace("è", "é").encode("mac_roman"), "CrŽme"),
        (CLEAN.encode() + "3,Café,1\n".encode("cp1252"), "CrÃ¨me"),
    ],
)
def test_text_that_is_not_utf_8_gets_a_warning_with_a_sample(read, content, shown):
    with pytest.warns(InputWarning, match=f"read as Windows-1252.*{shown}.*encoding="):
        read(content)


@pytest.mark.parametrize("encoding", ["shift_jis", "iso2022_jp", "utf-16-le", "utf-8"])
def test_a_named_encoding(read, encoding):
    content = "tid,item,price\n1,牛乳,5\n".encode(encoding)
    assert read(content, encoding=encoding).rows() == [("1", "牛乳", 5)]


def test_a_named_encoding_does_not_garble_the_utf_8_files_beside_it(read):
    for encoding in ("utf-8", "latin-1"):
        assert read(CLEAN.encode(encoding), encoding="latin-1").rows() == EXPECTED


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "s.jsonl",
            '{"tid":1,"item":"a","price":2.5}\r\n\r\n{"item":"007","tid":1,"price":"1,200.50"}',
        ),
        (
            "s.json",
            '\ufeff [{"tid":1,"item":"a","price":2.5,"x":[1]},\n'
            '{"tid":1,"item":"007","price":1200.5,"x":"y"}]',
        ),
    ],
)
def test_json(read, name, content):
    assert read(content, name).rows() == [(1, "a", 2.5), (1, "007", 1200.5)]


def test_broken_json_is_refused_with_its_line(read):
    with pytest.raises(InputError, match="Cannot read .*line 2"):
        read('{"tid":1,"item":"a","price":2}\n{"tid":1,"item":', "s.jsonl")


def test_no_header(read):
    frame = read(
        CLEAN.partition("\n")[2], header=False, ids=["column_1", "column_2"], amounts="column_3"
    )
    assert frame.rows() == EXPECTED
