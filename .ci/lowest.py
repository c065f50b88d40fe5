"""lowest.py PYPROJECT [EXTRA ...]: pin each requirement of those extras, or of base and slurm, to its lower bound."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads(Path(sys.argv[1]).read_text())["project"]
extras = project["optional-dependencies"]
requirements = [requirement for name in sys.argv[2:] or ["slurm"] for requirement in extras[name]]
for requirement in requirements if sys.argv[2:] else [*project["dependencies"], *requirements]:
    if bounded := re.match(r"([\w.-]+)>=([\d.]+)", requirement):
        print(f"{bounded[1]}=={bounded[2]}")
