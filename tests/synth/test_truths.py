import json
from dataclasses import replace

import numpy as np
import pytest
import reference

from pottsbench.core import PottsbenchError, Truth
from pottsbench.core.statistics import column_entropies, site_frequencies
from pottsbench.evaluate import score
from pottsbench.infer import predict_contacts
from pottsbench.synth import (
    Scenario,
    evolve,
    lattice_truth,
    masked,
    null_truth,
    permuted,
    random_truth,
    sample,
    scaled,
    star_tree,
    verify,
    with_frequencies_of,
    write_replicates,
)


@pytest.fixture(scope="module")
def truth():
    return random_truth(40, strength=0.5, entropies=(0.4, 0.8), seed=1)


def frequencies(truth):
    return site_frequencies(sample(truth, 20_000, seed=5).alignment)


@pytest.mark.parametrize("alphabet", ["protein", "AB"])
def test_a_random_truth_has_the_strength_and_entropies_asked_for(alphabet):
    truth = random_truth(60, alphabet=alphabet, strength=0.4, degree=4, entropies=(0.4, 0.8), seed=1)
    assert len(truth.model.pairs) == 120
    assert truth.model.couplings.std() == pytest.approx(0.4, rel=0.12)
    shares = np.sort(column_entropies(sample(truth, 20_000, seed=1).alignment)) / np.log(len(truth.model.alphabet))
    assert np.abs(shares - np.linspace(0.4, 0.8, 60)).max() < 0.03


def test_temperature_raises_probabilities_to_a_power():
    model = reference.random_model(3, 3)
    expected = np.sqrt(reference.probabilities(model))
    assert np.allclose(
        reference.probabilities(scaled(Truth(model), temperature=2).model), expected / expected.sum(), rtol=1e-4
    )


def test_controls_keep_the_site_frequencies(truth):
    stronger, parents = scaled(truth, couplings=2), frequencies(truth)
    assert np.abs(frequencies(stronger) - parents).max() > 0.1
    for control in (null_truth(truth, seed=1), with_frequencies_of(stronger, truth, seed=1)):
        assert np.abs(frequencies(control) - parents).max() < 0.03


def test_masking_keeps_only_the_contacts(truth):
    dense = replace(truth, model=reference.random_model(40, 20))
    assert np.array_equal(masked(dense).coupled(), truth.contacts.touching)


def test_a_null_truth_hides_its_parents_contacts(truth):
    """Each contact is ranked among the other pairs of like entropy and separation."""

    def mean_rank(source, seed):
        alignment = sample(source, 1000, seed=seed).alignment
        scores, entropies = predict_contacts(alignment, "plm").scores, column_entropies(alignment)
        i, j = np.triu_indices(40, 6)
        traits = np.stack([entropies[i] * entropies[j], j - i], axis=1)
        traits, is_contact = traits / traits.std(axis=0), truth.contacts.touching[i, j]
        alike = np.argsort(np.square(traits[is_contact, None] - traits[~is_contact]).sum(axis=2))[:, :15]
        return (scores[i, j][is_contact, None] > scores[i, j][~is_contact][alike]).mean()

    null = null_truth(truth, seed=1)
    assert np.mean([mean_rank(null, seed) for seed in range(8)]) == pytest.approx(0.5, abs=0.04)
    assert mean_rank(truth, 0) > 0.9


def test_permuting_moves_the_model_and_its_scored_pairs_together(truth):
    moved = permuted(truth, seed=1)
    assert not np.array_equal(moved.coupled(), truth.coupled())
    assert np.array_equal(moved.coupled(), moved.contacts.touching)
    assert score(moved.model, moved).contacts.scored_pairs == score(truth.model, truth).contacts.scored_pairs
    sites, letters = np.random.default_rng(1).permutation(27), np.random.default_rng(2).permutation(20)
    rows = np.random.default_rng(3).integers(20, size=(5, 27), dtype=np.uint8)
    for model in (reference.random_model(27, 20), lattice_truth(3, competitors=20, seed=1).model):
        assert np.allclose(
            model.reordered(sites, letters).energies(np.argsort(letters)[rows[:, sites]]), model.energies(rows)
        )


def test_site_rates_keep_the_mean_number_of_substitutions(truth):
    runs = [evolve(truth, star_tree(50), rate=0.3, gamma=0.5, seed=seed) for seed in range(100)]
    assert np.mean([run.record["substitutions"] for run in runs]) == pytest.approx(0.3 * 50 * 40, rel=0.04)
    assert np.corrcoef(np.sqrt(runs[0].record["site_rates"]), column_entropies(runs[0].alignment))[0, 1] > 0.7


def test_data_sets_verify_until_something_changes(truth, tmp_path):
    family = sample(truth, 30, seed=1).alignment
    family = replace(family, codes=np.where(np.eye(30, 40), 20, family.codes))
    scenario = Scenario(truth, "coalescent", rate=1, like=family, copy_gaps=True, gamma=1, options={"ancestors": True})
    manifests = write_replicates(scenario, tmp_path / "sets", 2, seed=1, formats=["a3m", "stockholm", "aln"])
    sample(truth, 700, chains=100, seed=1).write(tmp_path / "sets/independent")
    assert [verdict.skipped for verdict in verify(tmp_path / "sets")] == [None] * 3
    assert scenario(manifests[1]["seed"]).write(tmp_path / "alone")["sha256"].items() <= manifests[1]["sha256"].items()

    manifest = tmp_path / "alone/dataset.json"
    record = json.loads(manifest.read_text())
    manifest.write_text(json.dumps(record | {"rate": 1.1}))
    with pytest.raises(PottsbenchError, match="not what the record"):
        verify(tmp_path / "alone")
    manifest.write_text(json.dumps(record | {"sampler_version": 0}))
    assert "sampler version 0" in verify(tmp_path / "alone")[0].skipped
    (tmp_path / "alone/tree.nwk").write_text("(a:1);")
    with pytest.raises(PottsbenchError, match=r"tree\.nwk: the file has changed"):
        verify(tmp_path / "alone")
