import ast
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["cli", "studies", "evaluate", "synth", "infer", "core", "engine"]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_run_only_downwards(layer):
    imported = set()
    for file in (ROOT / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level == len(file.relative_to(ROOT).parts):
                imported |= {node.module.split(".")[0]} if node.module else {each.name for each in node.names}
    assert imported <= set(LAYERS[LAYERS.index(layer) :])


def test_every_package_is_shipped():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = [file.parent.relative_to(ROOT) for layer in LAYERS for file in (ROOT / layer).rglob("__init__.py")]
    assert set(listed) == {".".join(("pottsbench", *folder.parts)) for folder in folders}


@pytest.mark.parametrize(("module", "heavy"), [("cli", "numpy"), ("studies", "numba scipy matplotlib pandas pydantic")])
def test_heavy_libraries_load_only_when_used(module, heavy):
    code = f"import sys, pottsbench.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not set(heavy.split()) & set(loaded)
