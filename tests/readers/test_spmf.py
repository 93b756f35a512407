import polars as pl
import pytest

from clhui_frames import InputError, mine_clhui, read_results, read_spmf, write_results


def saved(tmp_path, sales, taxonomy=None):
    paths = [tmp_path / "sales.txt", tmp_path / "taxonomy.txt"][: 1 + bool(taxonomy)]
    for path, text in zip(paths, (sales, taxonomy), strict=False):
        path.write_bytes(text.encode())
    return paths


def test_comments_labels_and_line_ends(tmp_path):
    text = "\ufeff@CONVERTED\r\n@ITEM=1=Tea = green\r\n@ITEM=7=Drinks\r\n"
    text += "# note\r\n\r\n1  2:8:5 3 \r\n% x\r\n2:1:1"
    sales, taxonomy = read_spmf(*saved(tmp_path, text, "1,7\r\n\r\n2, 7\r\n"))
    assert sales.drop("label").rows() == [(1, 1, 5), (1, 2, 3), (2, 2, 1)]
    assert mine_clhui(sales, taxonomy, 5, metrics=True)["labels"].to_list() == [
        ["Drinks"],
        ["Tea = green", "2 (Drinks)"],
        ["Tea = green"],
    ]


def test_no_taxonomy_and_cents(tmp_path):
    sales, taxonomy = read_spmf(*saved(tmp_path, "1 2:1.5:1 0.5\n"))
    assert taxonomy is None
    assert sales.schema == {"tid": pl.Int64, "item": pl.Int64, "utility": pl.Float64}


@pytest.mark.parametrize("line", ["1 2:3:3", "1 2", "a:1:1", "1:1:nan", "1:1:1:1"])
def test_a_bad_line_is_named(tmp_path, line):
    with pytest.raises(InputError, match=r"sales\.txt line 3"):
        read_spmf(*saved(tmp_path, f"1:1:1\n\n{line}\n"))


def test_a_bad_edge_is_named(tmp_path):
    with pytest.raises(InputError, match=r"taxonomy\.txt line 2.*child,parent"):
        read_spmf(*saved(tmp_path, "1:1:1\n", "1,2\n1 2\n"))


def test_output_lines(tmp_path):
    result = pl.DataFrame({"itemset": [[7, 8], [9]], "utility": [84, 5]})
    write_results(result, tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_text() == "7 8 #UTIL: 84\n9 #UTIL: 5\n"
    assert read_results(tmp_path / "out.txt").equals(result)
    with pytest.raises(InputError, match="cannot hold ids with spaces.*'green tea'"):
        write_results(
            pl.DataFrame({"itemset": [["green tea"]], "utility": [1]}), tmp_path / "out.txt"
        )
