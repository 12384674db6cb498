"""python -m benchmarks DATA [NAME ...]: run the named benchmarks, or all."""

import argparse
import importlib
import os
import pkgutil
import tempfile
from pathlib import Path

from .harness import Setting

names = [
    each.name for each in pkgutil.iter_modules([str(Path(__file__).parent)]) if each.name not in ("__main__", "harness")
]
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="the folder that holds psicov/, lattice/ and the other real data")
parser.add_argument("names", nargs="*", help=", ".join(names))
parser.add_argument("--keep", type=Path, help="a folder in which fitted truths are kept between runs")
arguments = parser.parse_args()
with tempfile.TemporaryDirectory() as scratch:
    setting = Setting(arguments.data.resolve(), (arguments.keep or Path(scratch)).resolve())
    for name in arguments.names or names:
        module = importlib.import_module(f"{__package__}.{name}")
        print(f"\n## {name}", flush=True)
        os.chdir(scratch)
        module.main(setting)
