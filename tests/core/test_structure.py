import gemmi
import numpy as np
import pytest
from Bio.PDB import PDBParser
from reference import helix_pdb

from pottsbench.core import Alignment, PottsbenchError, read_alignment, read_structure

SEQUENCE = "MKTAYIWQRQISFVKSHFCRQLEERDGLIEVPAN"


def test_missing_loops_tags_and_numbering_do_not_shift_the_columns(tmp_path):
    chain, numbers = "GSH" + SEQUENCE[:12] + SEQUENCE[17:], [*range(98, 113), *range(118, 135)]
    (tmp_path / "a.pdb").write_text(helix_pdb("PPGGPPGGPPGG", chain="B") + "TER\n" + helix_pdb(chain, numbers))
    homologue = Alignment.from_rows([SEQUENCE.replace("I", "V").replace("R", "K")])
    structure = read_structure(tmp_path / "a.pdb")
    found, residues = structure.match(homologue)
    assert found.name == "A"
    assert residues.tolist() == [*range(3, 15), *[-1] * 5, *range(15, 32)]
    contacts = structure.contact_map(homologue)
    assert contacts.resolved.sum() == 29
    assert contacts.touching[0, 8]
    assert not contacts.touching[12:17].any()


def test_distances_agree_with_biopython_in_both_formats(shared, tmp_path):
    path = shared / "pf00014/5pti.pdb"
    residues = [each for each in PDBParser(QUIET=True).get_structure("", path)[0]["A"] if each.id[0] == " "]
    atoms = [each["CB" if "CB" in each else "CA"] for each in residues[3:56]]
    expected = np.array([[a - b for a in atoms] for b in atoms])
    alignment = read_alignment(shared / "pf00014/PF00014_ace.fasta.gz")
    for file in (path, path.with_suffix(".cif")):
        assert np.allclose(read_structure(file).contact_map(alignment).distances, expected, atol=1e-3)


@pytest.mark.parametrize("name", ["1atzA", "1a3aA", "1lm4A", "1rybA", "1vjkA", "1ktgA"])
def test_psicov_residue_i_is_column_i(shared, name):
    alignment = read_alignment(shared / f"psicov/{name}.aln.gz").filter_gaps()
    _, residues = read_structure(shared / f"psicov/{name}.pdb.gz").match(alignment)
    assert np.array_equal(residues, alignment.numbering.columns)


def test_another_protein_is_refused(shared, family):
    with pytest.raises(PottsbenchError, match="no chain resembles"):
        read_structure(shared / "psicov/1a3aA.pdb.gz").match(family)


def test_mmcif_gives_the_same_chain_as_pdb(tmp_path):
    (tmp_path / "a.pdb").write_text(helix_pdb(SEQUENCE))
    parsed = gemmi.read_structure(str(tmp_path / "a.pdb"))
    parsed.setup_entities()
    parsed.make_mmcif_document().write_file(str(tmp_path / "a.txt"))
    pdb, cif = (read_structure(tmp_path / name).chains[0] for name in ("a.pdb", "a.txt"))
    assert pdb.sequence == cif.sequence == SEQUENCE
    assert np.allclose(pdb.positions, cif.positions)
