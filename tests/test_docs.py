import re
from pathlib import Path

from pottsbench.studies.metrics import METRICS
from pottsbench.studies.plan import plan

ROOT = Path(__file__).parents[1]


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)[1]


def test_the_library_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example("docs/library.md", "python"), {})
    assert "precision on" in capsys.readouterr().out


def test_the_example_spec_is_valid_and_all_metrics_are_listed(tmp_path):
    (tmp_path / "spec.toml").write_text(example("docs/studies.md", "toml"))
    assert plan(tmp_path / "spec.toml").summary()["fits"] == 20
    assert all(f"`{name}`" in (ROOT / "docs/studies.md").read_text() for name in METRICS)


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("reports/**/*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
            assert (page.parent / target).exists(), f"{page}: {target}"
