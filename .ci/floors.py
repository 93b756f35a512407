"""Print pip constraints that hold each dependency at the lowest version that is declared."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
for requirements in [project["dependencies"], *project["optional-dependencies"].values()]:
    for name, floor in re.findall(r"([\w-]+)(?:\[\S*\])?>=(\S+)", " ".join(requirements)):
        print(f"{name}=={floor}")
