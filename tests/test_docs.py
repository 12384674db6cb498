"""The manual's examples run, on a small family that stands in for the reader's, and its lists are whole."""

import pkgutil
import re
import shlex
from pathlib import Path

import pytest

from pottsbench.cli.app import app
from pottsbench.core import write_alignment
from pottsbench.core.version import __version__
from pottsbench.studies.metrics import METRICS
from pottsbench.studies.plan import plan
from pottsbench.synth import evolve, lattice_truth, random_truth, yule_tree

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture(scope="module")
def inputs():
    from Bio.SeqUtils import seq3

    contacts = lattice_truth(competitors=2, seed=1).contacts
    family = evolve(random_truth(contacts, seed=1), yule_tree(300, seed=1), rate=0.7, seed=1).alignment
    atoms = [
        f"ATOM  {k:5}  CA  {seq3(letter).upper()} A{k:4}    {x:8.3f}{y:8.3f}{z:8.3f}  1.00  0.00           C\n"
        for k, (letter, (x, y, z)) in enumerate(zip(family.rows()[0], 1.7 * contacts.positions, strict=True), 1)
    ]
    plugin, spec = examples("docs/plugins.md", "python")[0], examples("docs/studies.md", "toml")[0]
    return family, {"protein.pdb": "".join(atoms), "mine.py": plugin, "old/mine.py": plugin, "mine.toml": spec}


@pytest.mark.parametrize("page", [page for page in PAGES if "```" in page.read_text()], ids=lambda page: page.stem)
def test_examples_run(cli, inputs, page):
    write_alignment(inputs[0], "family.fasta")
    Path("old").mkdir()
    for name, text in inputs[1].items():
        Path(name).write_text(text)
    for line in "".join(examples(page, "sh")).splitlines():
        program, *words = shlex.split(line, comments=True)
        assert program == "pottsbench"
        cli(words)
        assert "-o" not in words or Path(words[words.index("-o") + 1]).exists()
    for code in examples(page, "python"):
        exec(code, defined := {})
        for name in filter(re.compile("test_").match, defined):
            defined[name]()


def test_the_library_example_prints_a_score(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(examples("docs/library.md", "python")[0], {})
    assert "precision on" in capsys.readouterr().out


def test_the_example_spec_has_its_fits(tmp_path):
    (tmp_path / "spec.toml").write_text(examples("docs/studies.md", "toml")[0])
    assert plan(tmp_path / "spec.toml").summary()["fits"] == 20


def test_every_metric_and_command_is_listed():
    assert [name for name in METRICS if f"`{name}`" not in (ROOT / "docs/studies.md").read_text()] == []
    table = (ROOT / "docs/commands.md").read_text()
    assert [name for name in app if name[0] != "-" and f"`{name}`" not in table] == []
    for module, name in re.findall(r"`([\w.]+)\.(\w+)`", table):
        assert callable(pkgutil.resolve_name(f"pottsbench.{module}:{name}"))


def test_the_version_is_the_same_everywhere():
    assert f"version: {__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert f"## {__version__}\n" in (ROOT / "CHANGELOG.md").read_text()


def test_links_lead_somewhere():
    for page in [*PAGES, *ROOT.glob("reports/**/*.md")]:
        for file, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page}: {file}"
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in target.read_text().lower(), f"{page}: {anchor}"
