"""Files of each released format must keep opening. `stored/` is never regenerated; a new version adds a folder."""

import shutil
from pathlib import Path

import pytest

from pottsbench.studies.results import Study
from pottsbench.synth import read_dataset, verify

STORED = Path(__file__).parent / "stored/1"


@pytest.mark.parametrize(("name", "length"), [("potts", 12), ("lattice", 27)])
def test_a_data_set_opens_and_its_seed_gives_the_same_bytes(name, length):
    data = read_dataset(STORED / name)
    assert data.alignment.codes.shape == (len(data.tree), length) == (8, length)
    assert data.truth.contacts.touching.any()
    assert verify(STORED / name)[0].skipped is None


def test_a_study_opens_and_gives_its_report(cli):
    shutil.copytree(STORED / "study", "study")
    study = Study.load("study")
    assert (len(study.table), study.failures) == (2, [])
    cli("report study")
    assert f"{study.table['average_precision'].mean():.3f}" in Path("study/report.md").read_text()
