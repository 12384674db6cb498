from dataclasses import replace

import numpy as np
import pytest
from reference import random_model
from scipy.special import softmax

from pottsbench.core import (
    PROTEIN,
    Alphabet,
    ContactMap,
    Numbering,
    PottsbenchError,
    Prediction,
    Truth,
    read_alignment,
    read_model,
    read_prediction,
    read_truth,
    write_model,
    write_prediction,
)
from pottsbench.core.io.files import staged_folder, write_json

MODEL = replace(random_model(5, 20, density=0.6, alphabet=PROTEIN), numbering=Numbering(np.array([0, 2, 3, 5, 6]), 8))


@pytest.mark.parametrize("name", ["m.npz", "m.braw", "m.braw.gz"])
def test_models_round_trip_with_their_dropped_columns(tmp_path, name):
    write_model(MODEL, tmp_path / name)
    again = read_model(tmp_path / name)
    assert (again.alphabet, again.numbering) == (MODEL.alphabet, MODEL.numbering)
    for part in ("fields", "pairs", "couplings"):
        assert np.array_equal(getattr(again, part), getattr(MODEL, part))


def test_truths_round_trip_and_refuse_a_newer_format(tmp_path):
    truth = Truth(MODEL, ContactMap.from_positions(np.arange(15.0).reshape(5, 3)), 2, {"kind": "test"})
    write_model(truth, tmp_path / "t.npz")
    again = read_truth(tmp_path / "t.npz")
    assert (again.min_separation, again.origin) == (2, {"kind": "test"})
    assert np.array_equal(again.contacts.distances, truth.contacts.distances)
    np.savez(tmp_path / "new.npz", **{**np.load(tmp_path / "t.npz"), "format_version": 99})
    with pytest.raises(PottsbenchError, match="newer"):
        read_truth(tmp_path / "new.npz")


@pytest.mark.parametrize("name", ["m.npz", "m.braw"])
def test_a_cut_file_is_refused(tmp_path, name):
    write_model(MODEL, tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:3000])
    with pytest.raises(PottsbenchError, match="whole"):
        read_model(tmp_path / name)


def test_ccmpredpys_model_gives_ccmgens_conditionals(shared):
    model, alphabet = read_model(shared / "reference/tiny.ccmpredpy.braw.gz"), Alphabet("ARNDCQEGHILKMFPSTWYV")
    model = model.with_alphabet(alphabet)
    one_hot = np.eye(21)[read_alignment(shared / "reference/tiny.fas", alphabet).codes[:5]][..., :20]
    logits = np.tile(model.fields, (5, 1, 1))
    for (i, j), block in zip(model.pairs, model.couplings, strict=True):
        logits[:, i] += one_hot[:, j] @ block.T
        logits[:, j] += one_hot[:, i] @ block
    ours = np.stack([model.numbering.spread_rows(row.T, 0).T for row in logits]).reshape(50, 20)
    assert np.allclose(
        softmax(ours, axis=1), np.loadtxt(shared / "reference/tiny.ccmpredpy.conditionals.txt"), atol=1e-5
    )


@pytest.mark.parametrize("name", ["p.tsv", "p.mat", "p.rr", "p.tsv.gz"])
def test_predictions_keep_their_ranking_and_numbering(tmp_path, name):
    prediction = Prediction.of(replace(random_model(5, 20, alphabet=PROTEIN), numbering=MODEL.numbering))
    write_prediction(prediction, tmp_path / name)
    again = read_prediction(tmp_path / name)
    assert [pair[:2] for pair in again.ranked()[:9]] == [pair[:2] for pair in prediction.ranked()[:9]]
    assert again.sequence[2:4] == prediction.sequence[2:4]


def write_folder(path, text, fails=False):
    with staged_folder(path, ["*.txt"], "mark.json") as folder:
        (folder / f"{text}.txt").write_text(text)
        write_json(folder / "mark.json", {"creator": "pottsbench 0"})
        if fails:
            raise KeyboardInterrupt


def test_folders_are_written_whole_and_spare_other_files(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        write_folder(tmp_path / "out", "first", fails=True)
    assert not list(tmp_path.iterdir())
    write_folder(tmp_path / "out", "first")
    (tmp_path / "out/notes.md").touch()
    with pytest.raises(KeyboardInterrupt):
        write_folder(tmp_path / "out", "second", fails=True)
    assert {file.name for file in (tmp_path / "out").iterdir()} == {"first.txt", "mark.json", "notes.md"}
    write_folder(tmp_path / "out", "third")
    assert {file.name for file in (tmp_path / "out").iterdir()} == {"third.txt", "mark.json", "notes.md"}
    (tmp_path / "mine.txt").touch()
    with pytest.raises(PottsbenchError, match="not an earlier output"):
        write_folder(tmp_path, "fourth")
