import itertools

import numpy as np
import pytest
import reference
from scipy import optimize, special

from pottsbench.core import Alignment, PottsbenchError, read_alignment, read_prediction
from pottsbench.core.statistics import all_pairs, site_frequencies
from pottsbench.evaluate import recovery
from pottsbench.infer import Reduction, check_method, checkpoint, covariance, fit, registry
from pottsbench.synth import sample

MODEL = reference.random_model(8, 4, strength=0.5, density=0.3, seed=2)
ROWS = sample(MODEL, 2000, seed=1).alignment
ONE_HOT = np.eye(4)[ROWS.codes]


@pytest.mark.parametrize(
    ("method", "parameters"),
    [
        *((name, {}) for name in registry.names("method")),
        ("mf", {"score": "di"}),
        ("gaussian", {"l1": 0.01}),
        ("plm", {"symmetric": False}),
        ("plm", {"l1": 2.0}),
        ("plm", {"group_l1": 5.0}),
        ("pcd", {"persistent": False}),
        ("mi3", {"states": 3, "max_steps": 100}),
        ("ace", {"entropy_share": 0.9}),
    ],
    ids=str,
)
def test_every_built_in_keeps_the_contract(method, parameters):
    quick = {"max_steps": 60} if method in ("bm", "mi3") else {}
    assert len(check_method(method, **quick | parameters)) >= 5


@pytest.mark.parametrize("method", ["mf", "gaussian", "plm", "ace"])
def test_a_mask_holds_and_helps(method):
    free, held = fit(ROWS, method, seed=1).model, fit(ROWS, method, mask=MODEL.coupled(), seed=1).model
    assert not (held.coupled() & ~MODEL.coupled()).any()
    assert recovery(held, MODEL)["all_pairs"]["correlation"] > recovery(free, MODEL)["all_pairs"]["correlation"] - 0.01


@pytest.mark.parametrize(("method", "gaps"), [("mi", "state"), ("omes", "missing")])
def test_local_scores_match_ccmpredpy(shared, family, method, gaps):
    theirs, pairs = read_prediction(shared / f"reference/1atzA.{method}.mat").scores, np.triu_indices(75, 1)
    assert np.allclose(fit(family, method, gaps=gaps).inference.scores[pairs], theirs[pairs], rtol=1e-3, atol=1e-5)


def plain_covariance(pseudocount):
    weights = ROWS.weights / ROWS.weights.sum()
    sites = (1 - pseudocount) * np.einsum("n,nia->ia", weights, ONE_HOT) + pseudocount / 4
    joint = (1 - pseudocount) * np.einsum("n,nia,njb->iajb", weights, ONE_HOT, ONE_HOT) + pseudocount / 16
    for site in range(8):
        joint[site, :, site] = np.diag(sites[site])
    return sites, joint - np.multiply.outer(sites, sites)


def test_mean_field_matches_plain_numpy():
    sites, covariance = plain_covariance(0.5)
    expected = -np.linalg.inv(covariance[:, :3, :, :3].reshape(24, 24)).reshape(8, 3, 8, 3)
    fitted = fit(ROWS, "mf", score="di")
    first, second = fitted.model.pairs.T
    assert np.allclose(fitted.model.lattice_gas().couplings[:, :3, :3], expected[first, :, second], atol=1e-3)

    def two_sites(fields):
        return special.softmax(fitted.model.couplings[0] + np.add.outer(fields[:4], fields[4:]))

    solved = optimize.least_squares(
        lambda x: np.r_[two_sites(x).sum(1), two_sites(x).sum(0)] - sites[:2].ravel(), np.zeros(8)
    )
    information = special.rel_entr(two_sites(solved.x), np.outer(sites[0], sites[1])).sum()
    assert fitted.inference.scores[0, 1] == pytest.approx(information, rel=1e-2)


def test_the_graphical_lasso_meets_its_optimality_conditions():
    from pottsbench.infer.covariance import _graphical_lasso

    covariance = plain_covariance(0.01)[1].reshape(32, 32) + 0.1 * np.eye(32)
    pairs = all_pairs(8)
    blocks, verdict = _graphical_lasso(covariance.reshape(8, 4, 8, 4).astype(np.float32), pairs, 0.005, 1e-6, 2000)
    precision = np.zeros((8, 4, 8, 4))
    precision[pairs[:, 0], :, pairs[:, 1]], precision[pairs[:, 1], :, pairs[:, 0]] = blocks, blocks.transpose(0, 2, 1)
    precision, within = precision.reshape(32, 32), np.kron(np.eye(8), np.ones((4, 4))) > 0
    precision[within] = np.linalg.inv(covariance)[within]

    def objective(own):  # the sites' own blocks are free, and are not returned
        precision[within] = own
        return np.sum(covariance * precision) - np.linalg.slogdet(precision)[1], (
            covariance - np.linalg.inv(precision)
        )[within]

    objective(optimize.minimize(objective, precision[within], jac=True, tol=1e-8).x)
    slack = (np.linalg.inv(precision) - covariance)[~within]
    assert verdict["converged"]
    assert 0.2 < (blocks == 0).mean() < 0.98
    assert np.abs(slack).max() < 0.0052
    assert np.allclose(
        slack[precision[~within] != 0], 0.005 * np.sign(precision[~within][precision[~within] != 0]), atol=2e-4
    )


@pytest.mark.parametrize("kind", ["l1", "group_l1"])
def test_sparse_plm_meets_its_optimality_conditions(kind):
    strength = {"l1": 4.0, "group_l1": 25.0}[kind]
    model = fit(ROWS, "plm", coupling_penalty=0.0, tolerance=1e-9, **{kind: strength}).model
    (i, j), dense = model.pairs.T, np.zeros((8, 8, 4, 4))
    dense[i, j], dense[j, i] = model.couplings, model.couplings.transpose(0, 2, 1)
    residuals = special.softmax(model.fields + np.einsum("ijab,njb->nia", dense, ONE_HOT), axis=2) - ONE_HOT
    gradient = np.einsum("n,nia,njb->ijab", ROWS.weights, residuals, ONE_HOT)
    gradient = gradient[i, j] + gradient[j, i].transpose(0, 2, 1)
    size = np.abs if kind == "l1" else lambda blocks: np.linalg.norm(blocks, axis=(1, 2))
    is_zero = size(model.couplings) == 0
    assert 0.2 < is_zero.mean() < 0.98
    assert size(gradient).max() < 1.05 * strength
    assert size(gradient)[~is_zero].min() > 0.95 * strength


def test_site_by_site_plm_agrees_with_the_symmetric_one():
    agreement = recovery(fit(ROWS, "plm", symmetric=False).model, fit(ROWS, "plm").model)["all_pairs"]
    assert agreement["correlation"] > 0.99
    assert agreement["slope"] == pytest.approx(1, abs=0.05)


def test_pooling_and_the_way_back():
    alignment = Alignment.from_rows(
        [a + b for a, b in zip("A" * 60 + "C" * 34 + "D" * 3 + "E" * 3, itertools.cycle("AC"))], alphabet="ACDE"
    )
    alignment = Alignment(alignment.codes, alignment.alphabet, given_weights=np.ones(100))
    reduction = Reduction.by_frequency(alignment, 0.05)
    assert reduction.classes[0].tolist() == [0, 1, 2, 2]
    assert Reduction.by_entropy(alignment, 0.6).sizes[0] == 2
    expanded = reduction.expand(fit(reduction.apply(alignment), "ind").model)
    assert np.allclose(
        reference.probabilities(expanded).reshape(4, 4).sum(axis=1), site_frequencies(alignment)[0], atol=0.01
    )


def test_merging_joins_the_letters_that_say_the_same():
    rng = np.random.default_rng(1)
    codes = 2 * rng.integers(2, size=(2000, 1)) + rng.integers(2, size=(2000, 6))
    classes = Reduction.by_mutual_information(Alignment(codes, MODEL.alphabet), 2).classes
    assert (
        (classes[:, 0] == classes[:, 1]) & (classes[:, 1] != classes[:, 2]) & (classes[:, 2] == classes[:, 3])
    ).all()


@pytest.mark.parametrize(
    ("method", "saves", "slack"), [("pcd", 70, 0), ("mi3", 70, 0), ("plm", 4, 0.05), ("ace", 12, 0.1)]
)
def test_an_interrupted_fit_resumes(tmp_path, monkeypatch, method, saves, slack):
    parameters = {"max_steps": 100, "chains": 500} if method in ("pcd", "mi3") else {}
    whole, file, count = fit(ROWS, method, seed=1, **parameters), tmp_path / "state.npz", itertools.count()
    write = checkpoint.write_bytes

    def write_then_stop(path, content):
        write(path, content)
        if next(count) == saves:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "INTERVAL", 0)
    monkeypatch.setattr(checkpoint, "write_bytes", write_then_stop)
    with pytest.raises(KeyboardInterrupt):
        fit(ROWS, method, seed=1, checkpoint=file, **parameters)
    with pytest.raises(PottsbenchError, match="no checkpoint of this fit"):
        fit(ROWS.select_rows(slice(100)), method, seed=1, checkpoint=file, **parameters)
    resumed = fit(ROWS, method, seed=1, checkpoint=file, **parameters)
    # Only its small penalty fixes plm's gauge, so two fits within the tolerance can differ there.
    first, second = (each.model.zero_sum() if method == "plm" else each.model for each in (resumed, whole))
    assert np.abs(first.couplings - second.couplings).max() <= slack
    assert method not in ("pcd", "mi3") or next(count) == whole.details["steps"]
    assert not file.exists()


@pytest.mark.parametrize("method", ["mf", "gaussian", "plm"])
def test_quick_methods_find_the_contacts_of_s_b(shared, method):
    listed = (shared / "lattice/structures_ABCD.tsv").read_text().splitlines()[2].split("\t")[2].split()
    scores = fit(read_alignment(shared / "lattice/SB_msa.aln.gz").select_rows(slice(None, 45_000, 9)), method).predict(
        "apc"
    )
    assert len({f"{i + 1}-{j + 1}" for i, j, _ in scores.ranked()[:28]} & set(listed)) >= 22


@pytest.mark.parametrize(("method", "parameters"), [("mf", {}), ("gaussian", {"l1": 0.01})])
def test_a_large_covariance_gives_the_same_in_its_own_process(monkeypatch, method, parameters):
    here = fit(ROWS, method, **parameters)
    for name in ("_QUICK_INVERSE", "_QUICK_EIGENVECTORS"):
        monkeypatch.setattr(covariance, name, 0)
    assert np.allclose(fit(ROWS, method, **parameters).model.couplings, here.model.couplings, atol=1e-5)
