"""The demo must run outside the checkout, from a wheel and from a git install, with no development extras."""

import subprocess
import sys
import tempfile
from pathlib import Path

from check_package import ROOT, build_wheel

with tempfile.TemporaryDirectory() as folder:
    work = Path(folder)
    subprocess.run([sys.executable, "-m", "venv", work / "venv"], check=True)
    pip = [work / "venv/bin/python", "-m", "pip", "--quiet"]
    for name, source in {"wheel": build_wheel(work), "git": f"git+{ROOT.as_uri()}"}.items():
        subprocess.run([*pip, "install", "--constraint", ROOT / "constraints.txt", source], check=True)
        subprocess.run([work / "venv/bin/benchmetry", "-C", name, "demo"], cwd=work, check=True, stdout=subprocess.PIPE)
        subprocess.run([*pip, "uninstall", "--yes", "benchmetry"], check=True)
        print(f"The demo runs from the {name} install.")
