from pathlib import Path

import pytest
from hypothesis import settings

from pottsbench.cli import main
from pottsbench.core import read_alignment, read_structure, set_threads

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def family(shared):
    return read_alignment(shared / "psicov/1atzA.aln.gz")


@pytest.fixture(scope="session")
def structure(shared):
    return read_structure(shared / "psicov/1atzA.pdb.gz")


@pytest.fixture(autouse=True)
def all_threads():
    yield
    set_threads(None)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command line in a scratch folder. Returns stdout, or stderr where a failure is expected."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        capsys.readouterr()
        actual = main(line.split() if isinstance(line, str) else line)
        out, err = capsys.readouterr()
        assert actual == status, err
        if status:
            assert err.count("error:") == 1
            assert err.splitlines()[-1].startswith("pottsbench: error:")
        return err if status else out

    return run
