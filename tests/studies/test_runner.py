import csv
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pottsbench.core import PottsbenchError
from pottsbench.studies import worker
from pottsbench.studies.executors import slurm_cluster
from pottsbench.studies.plan import plan
from pottsbench.studies.regression import assert_no_decline, compare
from pottsbench.studies.results import Study
from pottsbench.studies.runner import run_study
from pottsbench.studies.spec import SpecError
from pottsbench.studies.store import Store

SPEC = """
replicates = {replicates}
corrections = ["none", "apc", "entropy"]
truths = [{{ kind = "random", length = 20, alphabet = "rna", strength = 0.6 }}]
conditions = [{{ tree = "star", n = 150, rate = 1 }}, {{ tree = "binary", n = 150, neff = 2 }}]
[[methods]]
method = "mi"
"""
SCORES = ["dataset", "method", "correction", "average_precision", "alignment_sha256"]


def write_spec(folder, more="", replicates=2):
    (folder / "spec.toml").write_text(SPEC.format(replicates=replicates) + more)
    return folder / "spec.toml"


def stored(folder):
    return {file: file.stat().st_mtime_ns for file in Path(folder).glob("results/*/*.json")}


@pytest.fixture(scope="module")
def in_one_go(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    spec = write_spec(folder, '[[methods]]\nmethod = "pcd"\nparameters = { chains = 100, max_steps = 20 }', 25)
    return spec, run_study(spec, folder / "out", report=False)


def test_every_fault_is_reported_at_once_with_its_key(tmp_path):
    (tmp_path / "bad.toml").write_text("""
        replicates = 0
        metrics = ["beauty"]
        truths = [{ kind = "random", lenght = 5 }, { kind = "file", path = "absent.npz" }]
        conditions = [{ tree = "star", rate = 1, neff = 3 }, { tree = "bush" }]
        methods = [{ method = "magic" }, { method = "plm", parameters = { speed = 1 } }, { method = "mi", seed = "x" }]
    """)
    with pytest.raises(SpecError) as caught:
        run_study(tmp_path / "bad.toml", tmp_path / "out")
    assert {fault.partition(":")[0] for fault in caught.value.faults} == {
        "replicates",
        "metrics",
        "truths[1].lenght",
        "truths[2]",
        "conditions[1]",
        "conditions[2]",
        "methods[1]",
        "methods[2]",
        "methods[3].seed",
    }
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("name", "fits"), [("smoke", 36), ("regression", 32), ("lattice", 270)])
def test_shipped_specs_are_valid(cli, name, fits):
    assert json.loads(cli(f"study {name} --dry-run --json"))["fits"] == fits


def test_the_noise_spec_takes_its_data_as_a_parameter(cli, shared):
    assert "--set data=" in cli("study noise --dry-run", 1)
    assert json.loads(cli(f"study noise --set data={shared} --dry-run --json"))["truths"] == 99


def test_only_new_or_edited_methods_run(tmp_path):
    run_study(write_spec(tmp_path, replicates=1), tmp_path / "out", report=False)
    before = stored(tmp_path / "out")
    (tmp_path / "mine.py").write_text(
        "import helper_of_mine as h\ndef mine(alignment): return h.scores(alignment.length)"
    )
    spec = write_spec(tmp_path, '[[methods]]\nmethod = "mine.py:mine"', 1)
    for edits, factor in enumerate((1, 1000), 1):
        (tmp_path / "helper_of_mine.py").write_text(
            f"import numpy\ndef scores(n): return {factor} * numpy.ones((n, n))"
        )
        assert not run_study(spec, tmp_path / "out", report=False).failures
        assert before.items() < stored(tmp_path / "out").items()
        assert len(stored(tmp_path / "out")) == 2 + 2 * edits


def test_failures_stop_nothing_else_and_names_stay_text(cli, tmp_path):
    Path("bad.py").write_text("import os\ndef kills(alignment): os.kill(os.getppid(), 9)\ndef raises(alignment): 1 / 0")
    names = '[[methods]]\nmethod = "omes"\nname = "=1+1"\n[[methods]]\nmethod = "mf"\nname = "<script>x</script>"\n'
    write_spec(tmp_path, '[[methods]]\nmethod = "bad.py:kills"\n[[methods]]\nmethod = "bad.py:raises"\n' + names, 1)
    assert "4 fits failed" in cli("study spec.toml -o out", 1)
    with Path("out/results.csv").open() as file:
        assert {row["method"] for row in csv.DictReader(file)} == {"mi", "'=1+1", "<script>x</script>"}
    pages = {
        file: file.read_text() for pattern in ("**/*.html", "**/*.md", "**/*.svg") for file in Path("out").glob(pattern)
    }
    assert not any("<script>" in page for page in pages.values())
    for cause in ("worker died", "ZeroDivisionError"):
        assert cause in pages[Path("out/report.html")]
    assert Path("out/figures/noise.pdf").read_bytes().startswith(b"%PDF")
    Path("spec.toml").unlink()
    Path("out/report.html").unlink()
    cli("report out")
    assert Path("out/report.html").read_text() == pages[Path("out/report.html")]


def test_a_killed_study_resumes_to_the_same_scores(in_one_go, tmp_path):
    spec, expected = in_one_go
    for at_least in (3, 30, 60):
        process = subprocess.Popen(
            [sys.executable, "-m", "pottsbench.cli", "study", spec, "-o", tmp_path], start_new_session=True
        )
        while len(stored(tmp_path)) < at_least and process.poll() is None:
            time.sleep(0.005)
        if at_least == 3:
            with pytest.raises(PottsbenchError, match="another study is running"), Store(tmp_path).locked():
                pass
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    next(iter(stored(tmp_path))).write_text('{"cut sh')
    pd.testing.assert_frame_equal(run_study(spec, tmp_path, report=False).table[SCORES], expected.table[SCORES])
    assert not list(tmp_path.rglob(".partial-*"))


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_scores(in_one_go, tmp_path):
    from concurrent.futures import ThreadPoolExecutor

    from distributed import LocalCluster

    spec, expected = in_one_go
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        ThreadPoolExecutor() as pool,
    ):
        running = pool.submit(run_study, spec, tmp_path, scheduler=cluster.scheduler_address, report=False)
        while len(stored(tmp_path)) < 10 and not running.done():
            time.sleep(0.005)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        pd.testing.assert_frame_equal(running.result().table[SCORES], expected.table[SCORES])


def test_slurm_jobs_get_one_thread_for_each_core():
    loopback = {"host": "127.0.0.1"}
    with slurm_cluster(
        {"cores": 4, "memory": "8GB", "jobs": 0, "queue": "short", "scheduler_options": loopback}
    ) as cluster:
        assert all(part in cluster.job_script() for part in ("#SBATCH -p short", "--nthreads 1", "--nworkers 4"))


def test_a_full_disk_fails_tasks_and_corrupts_nothing(tmp_path, monkeypatch):
    tasks, store = plan(write_spec(tmp_path)), Store(tmp_path / "out")
    assert not worker.work(store, 1, tasks.truths[0])
    assert not worker.work(store, 1, tasks.jobs[0]._replace(scores=[]))
    files = set(store.folder.rglob("*.*"))

    def no_room(path, mode, **_):
        if "r" in mode:
            return Path(path).open(mode)
        Path(path).write_text("half")
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("pottsbench.core.io.files.xopen", no_room)
        for job in tasks.jobs[:2]:
            assert "No space" in worker.work(store, 1, job)[job.scores[0].key]
    assert set(store.folder.rglob("*.*")) == files
    assert not any(worker.work(store, 1, job) for job in tasks.jobs)


def test_published_data_sets_and_predictions_made_elsewhere(cli):
    cli("truth random --length 20 --seed 1 -o t.npz")
    cli("evolve t.npz --tree star -n 100 --replicates 2 -o published")
    for name in ("replicate-1", "replicate-2"):
        cli(f"contacts published/{name}/alignment.fasta --method mi -o theirs/published/{name}.tsv")
    Path("spec.toml").write_text('datasets = "published"\nmethods = [{ method = "mi" }, { predictions = "theirs" }]')
    table = run_study("spec.toml", "out", report=False).table.set_index("method")["average_precision"]
    assert np.allclose(table["mi"], table["theirs"], atol=1e-4)


def test_the_gate_fails_on_a_decline_and_not_on_noise(in_one_go, cli):
    study, rng = in_one_go[1], np.random.default_rng(1)

    def share_failed(shift):
        def changed():
            return replace(
                study,
                table=study.table.assign(
                    average_precision=study.table["average_precision"] + rng.normal(shift, 0.03, len(study.table))
                ),
            )

        return np.mean([not compare(changed(), study).passed for _ in range(200)])

    assert share_failed(0) <= 0.05
    assert share_failed(-0.03) > 0.9
    assert share_failed(0.03) == 0
    assert "ok" in cli(["compare", str(study.folder), "--baseline", str(study.folder)])
    lost = replace(
        study, table=study.table[3:], failures=[{"method": "mi", "dataset": study.table["dataset"][0], "error": ""}]
    )
    assert not compare(lost, Study.load(study.folder)).passed


def test_the_pytest_helper_and_the_exit_status(tmp_path, capsys):
    from pottsbench.cli import main

    spec, folder = write_spec(tmp_path, replicates=5), tmp_path / "out"
    assert assert_no_decline("mi", "ind", spec=spec, folder=folder).passed
    with pytest.raises(AssertionError, match="DECLINED"):
        assert_no_decline("ind", "mi", spec=spec, folder=folder)
    assert (
        main(["compare", str(folder), "--baseline", str(folder), "--method", "new", "--baseline-method", "baseline"])
        == 1
    )
