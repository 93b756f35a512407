"""The package away from its checkout."""

import os
import re
import subprocess
import sys
import zipfile

import pytest

from clhui_frames.core.caching import KERNEL_FOLDERS
from tests.cases import GROCERY, ROOT


@pytest.mark.slow
def test_a_wheel_compiles_once_and_again_when_its_cache_is_damaged_or_stale(tmp_path):
    from hatchling.builders.wheel import WheelBuilder

    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    files = [GROCERY / "sales.csv", "--taxonomy", GROCERY / "taxonomy.csv"]
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def run(*flags):
        command = [sys.executable, "-m", "clhui_frames", "mine", *files, "--minutil", "10%", *flags]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        )

    first, second = run(), run()
    assert first.stderr.count("is compiling") == 1
    assert "is compiling" not in second.stderr
    assert first.stdout == second.stdout != ""
    package = tmp_path / "clhui_frames"
    run("-o", "page.html")
    assert "function startSearch" in (tmp_path / "page.html").read_text("utf-8")

    cached = sorted(package.glob("*/__pycache__/*.nb[ic]"))
    for number, path in enumerate(p for p in cached if p.name.startswith("ordering.")):
        path.write_bytes(path.read_bytes()[: number % 3 * 40])
    damaged, mended = run(), run()
    assert "is compiling" in damaged.stderr
    assert "is compiling" not in mended.stderr
    assert damaged.stdout == mended.stdout == first.stdout

    # Two fields of one type change places, in a file that has no kernel of its own.
    fields = ["    minutil: int\n", "    max_len: int\n"]
    forest = package / "search" / "forest.py"
    assert "".join(fields) in forest.read_text()
    forest.write_text(forest.read_text().replace("".join(fields), "".join(fields[::-1])))
    assert run().stdout == first.stdout
    assert len(list(package.glob("*/__pycache__/*.nb[ic]"))) == len(cached)


def test_kernels_are_only_where_the_cache_looks_for_changes():
    sources = (ROOT / "clhui_frames").rglob("*.py")
    assert {p.parent.name for p in sources if re.search(r"@\w*kernel", p.read_text())} == {
        *KERNEL_FOLDERS
    }


def test_kernels_work_with_no_folder_to_cache_in(tmp_path):
    # Permissions do not stop root, so a file stands where each cache folder would be.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "module.py").write_text(
        "from clhui_frames.core.compiling import kernel\nprint(kernel(lambda x: x + 1)(1))\n"
    )
    nowhere = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "__pycache__")
    )
    run = subprocess.run(
        [sys.executable, tmp_path / "module.py"],
        env=os.environ | nowhere,
        capture_output=True,
        text=True,
    )
    assert (run.stdout, run.stderr) == ("2\n", "")


@pytest.mark.parametrize("name", ["FunctionCache", "CompileResultCacheImpl"])
def test_kernels_work_without_numbas_private_classes(name):
    script = f"""if True:
        import numba, numpy as np
        numba.njit(lambda: 0)()  # Numba itself is done with the class
        del numba.core.caching.{name}
        from clhui_frames import mine_clhui
        from clhui_frames.core.floats import fewest_decimals
        print(fewest_decimals(np.array([1.25])))
    """
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout == "2\n", run.stderr
