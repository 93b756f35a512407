"""Odd files take no more time or memory than their sales need, or are refused at once."""

import subprocess
import sys

import pytest

from clhui_frames import InputError, read_table
from clhui_frames.frames import names
from clhui_frames.readers.json_rows import MAX_DEPTH
from tests.readers.test_folders import HEADER, zipped


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it asks Linux for the peak")
def test_empty_lines_take_no_memory(files):
    files({"s.zip": zipped(**{"s.csv": HEADER + "1,tea,4\n1,jam,2\n" + "\n" * 20_000_000})})
    code = (
        "from clhui_frames.cli import main; main('summary s.zip'.split());"
        "print(*(line for line in open('/proc/self/status') if 'VmHWM' in line))"
    )
    for _ in range(2):  # the first run may compile
        said = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "6, from utility" in said
    assert int(said.split()[-2]) < 400_000


def nested(depth):
    return '{"tid": 1, "item": "[[{\\\\\\"", "note": ' + '{"a": ' * depth + "1" + "}" * depth + "}"


@pytest.mark.parametrize("depth", [MAX_DEPTH - 1, 1000, 100_000])
def test_deep_json_is_refused(files, depth):
    files({"s.jsonl": nested(depth)})
    with pytest.raises(InputError, match=f"nested more than {MAX_DEPTH} deep"):
        read_table("s.jsonl", ids="item")


def test_brackets_in_text_are_no_depth(files):
    files({"s.jsonl": f"{nested(MAX_DEPTH - 2)}\n" * 50})
    assert read_table("s.jsonl", ids="item")["item"].to_list() == ['[[{\\"'] * 50


def test_each_unused_column_is_looked_up_a_fixed_number_of_times(files, mine, monkeypatch):
    calls, folded = [], names.folded
    monkeypatch.setattr(names, "folded", lambda name: calls.append(name) or folded(name))

    def lookups(width):
        header, cells = (",".join(f"{text}{n}" for n in range(width)) for text in "cx")
        files({"s.csv": f"tid,item,utility,{header}\n1,tea,4,{cells}\n1,jam,2,{cells}\n"})
        calls.clear()
        assert mine("s.csv")["jam+tea"] == 6
        return len(calls)

    assert lookups(400) <= 4 * lookups(100)
