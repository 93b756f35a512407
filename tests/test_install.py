"""The package away from its checkout."""

import importlib
import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from clhui_frames.core import caching
from clhui_frames.core.caching import KERNEL_FOLDERS
from clhui_frames.core.compiling import kernel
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

    cache = package / "core" / "__pycache__"
    cached = sorted(cache.glob("*.kernel"))
    for number, path in enumerate(cache.glob("core.ordering.*")):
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
    stale = {path.name.split("-")[0] for path in cached if path.exists()}
    assert stale.isdisjoint({"search.refine._explore", "core.baskets._tally"})


@pytest.mark.slow
def test_after_compile_a_moved_install_compiles_nothing_on_another_processor(tmp_path):
    built, moved, nowhere = tmp_path / "built", tmp_path / "moved", tmp_path / "file"
    unbuilt = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "clhui_frames", built / "clhui_frames", ignore=unbuilt)
    nowhere.touch()  # permissions do not stop root, so a file stands where other caches would be
    environment = os.environ | dict.fromkeys(["XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(nowhere))

    def run(folder, *arguments, **variables):
        command = [sys.executable, "-m", "clhui_frames", *arguments]
        done = subprocess.run(
            command, cwd=folder, env=environment | variables, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stderr

    def kernels(folder):
        """Their names, signatures and sources."""
        paths = (folder / "clhui_frames").glob("core/__pycache__/*.kernel")
        return {tuple(path.name.split("-")[:3]) for path in paths}

    run(built, "compile")
    ready = kernels(built.rename(moved))
    sources = "".join(path.read_text() for path in (moved / "clhui_frames").rglob("*.py"))
    assert len({name for name, *_ in ready}) == sources.count("@kernel\n")
    (version,) = {version for *_, version in ready}
    assert {used for used in kernels(ROOT) if version in used} <= ready, "other tests need more"

    files = sorted(moved.rglob("*.kernel"))
    sales = [GROCERY / "sales.csv", "--taxonomy", GROCERY / "taxonomy.csv"]
    for question in [
        ["mine", "--top-k", "5", "--by", "store", "--metrics"],
        ["mine", "--minutil", "5%", "--keep", "maximal", "--pick", "2"],
        ["bundles", "-o", "page.html"],
    ]:
        assert "ompiling" not in run(moved, *question, *sales, NUMBA_CPU_NAME="generic")
    # Each was compiled by a process of its own, and their symbols must not meet.
    script = "from clhui_frames.cli.rehearsals import REHEARSALS; [ask() for ask in REHEARSALS]"
    subprocess.run(
        [sys.executable, "-Wignore", "-c", script], cwd=moved, env=environment, check=True
    )
    assert sorted(moved.rglob("*.kernel")) == files


def test_python_cannot_call_a_kernel_that_has_no_code_of_its_own():
    inner = [
        (f"clhui_frames.{path.parent.name}.{path.stem}", name)
        for path in (ROOT / "clhui_frames").glob("*/*.py")
        for name in re.findall(r"@\w+_kernel\ndef (\w+)", path.read_text())
    ]
    assert len(inner) > 40
    for module, name in inner:
        with pytest.raises(TypeError, match=f"Only a kernel can call {name}"):
            getattr(importlib.import_module(module), name)(0)


def test_kernels_are_only_where_the_cache_looks_for_changes():
    sources = (ROOT / "clhui_frames").rglob("*.py")
    assert {p.parent.name for p in sources if re.search(r"@\w*kernel", p.read_text())} == {
        *KERNEL_FOLDERS
    }


def test_a_block_of_zeros_in_a_cached_kernel_is_noticed(tmp_path, monkeypatch):
    def compiled():
        double = kernel(lambda x: 2 * x)
        assert double(21) == 42
        return bool(double.stats.cache_misses)

    monkeypatch.setattr(caching, "folders", lambda: [tmp_path])
    assert (compiled(), compiled()) == (True, False)
    (path,) = tmp_path.iterdir()
    content = path.read_bytes()
    code = content.index(b"ELF") + 64 if sys.platform == "linux" else len(content) // 2
    path.write_bytes(content[:code] + bytes(512) + content[code + 512 :])
    assert (compiled(), compiled()) == (True, False)


def test_kernels_work_with_no_folder_to_cache_in(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(caching, "folders", lambda: [tmp_path / "file" / "cache"])
    assert kernel(lambda x: x + 1)(1) == 2


@pytest.mark.parametrize("name", ["compiler.CompileResult", "codegen.JITCodeLibrary"])
def test_kernels_work_without_numbas_private_classes(name, tmp_path):
    module, attribute = name.split(".")
    script = f"""if True:
        import numba
        hidden = numba.core.{module}.__dict__.pop("{attribute}")
        from clhui_frames.core.compiling import inner_kernel, kernel
        double = inner_kernel(lambda x: 2 * x)
        four = kernel(lambda: double(2))
        numba.core.{name} = hidden  # Numba itself needs it
        print(four())
    """
    run = subprocess.run(
        [sys.executable, "-c", script],
        capture_output=True,
        text=True,
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
    )
    assert run.stdout == "4\n", run.stderr
