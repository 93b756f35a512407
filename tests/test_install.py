"""The package away from its checkout."""

import os
import subprocess
import sys
import zipfile

from hatchling.builders.wheel import WheelBuilder

from tests.cases import GROCERY, ROOT


def test_a_wheel_compiles_once_says_so_and_then_starts_from_its_cache(tmp_path):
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
    assert list(tmp_path.glob("clhui_frames/search/__pycache__/*.nbi"))
    assert (tmp_path / "clhui_frames" / "export" / "report.html").exists()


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
