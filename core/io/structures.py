"""PDB and mmCIF structures, through gemmi."""

import re
from typing import Any

import numpy as np

from ..errors import PottsbenchError
from ..structure import Chain, ContactList, Structure
from .files import PathLike, about, read_text
from .folds import read_contact_list

_PAIR = re.compile(r'^\W*\d[\d.eE+]*[ \t,;"]+\d', re.MULTILINE)
_REPRESENTATIVE_ATOMS = ("CB", "CA", "C1'", "C1*")
# Backbone atoms of successive residues that are further apart than this, in Å, have residues missing between.
_LONGEST_STEP = {"CA": 4.5, "C1'": 10.0}


def read_structure(path: PathLike, chain: str | None = None, atoms: str | None = None) -> Structure | ContactList:
    """Read the first model of a PDB or mmCIF file: all of its chains, or the one named. Or read lines `i j`.

    atoms: whether contacts are between `cb` atoms or the nearest `heavy` ones; the latter for nucleic acids by default.
    """
    import gemmi

    if atoms not in (None, "cb", "heavy"):
        raise PottsbenchError(f"atoms must be 'cb' or 'heavy', not {atoms!r}")
    with about(path):
        text = read_text(path)
    if _PAIR.search(text[:1000]) and "ATOM" not in text:
        return ContactList(read_contact_list(path), str(path))
    with about(path):
        try:
            if re.search(r"^data_", text, re.MULTILINE):
                parsed = gemmi.make_structure_from_block(gemmi.cif.read_string(text)[0])
            else:
                # Old files keep line numbers where newer ones have the element and the charge.
                parsed = gemmi.read_pdb_string(text, max_line_length=72)
            parsed.remove_hydrogens()
            parsed.setup_entities()
            chains = [found for each in (parsed[0] if len(parsed) else ()) if (found := _chain(each, atoms))]
        except (RuntimeError, ValueError, IndexError, TypeError) as error:
            raise PottsbenchError(f"this is not a valid PDB or mmCIF file ({' '.join(str(error).split())})") from error
        if not chains:
            raise PottsbenchError(
                "no protein or nucleic acid chain was found; expected a PDB or mmCIF file, or contacts as `i j`"
            )
        chosen = tuple(each for each in chains if chain in (None, each.name))
        if not chosen:
            raise PottsbenchError(f"there is no chain {chain!r}, only {', '.join(repr(c.name) for c in chains)}")
        return Structure(chosen, str(path))


def _chain(chain: Any, measure: str | None) -> Chain | None:
    import gemmi

    letters, positions, breaks, heavy, last = [], [], [], [], None
    for residue in chain.get_polymer().first_conformer():
        atoms = {}
        for atom in sorted(residue, key=lambda atom: -atom.occ):  # the most occupied location wins
            atoms.setdefault(atom.name, atom.pos)
        position = next((atoms[name] for name in _REPRESENTATIVE_ATOMS if name in atoms), None)
        if position is None:
            continue
        known = gemmi.find_tabulated_residue(residue.name)
        letters.append((known and known.one_letter_code.strip().upper()) or "X")
        positions.append(position.tolist())
        heavy.append(np.array([each.tolist() for each in atoms.values()]))
        number = residue.seqid.num
        if last is None:
            breaks.append(False)
        else:
            steps = [atoms[n].dist(last[1][n]) > far for n, far in _LONGEST_STEP.items() if n in atoms and n in last[1]]
            breaks.append(number > last[0] + 1 or any(steps))
        last = number, atoms
    if last is None:
        return None
    by_heavy_atoms = measure == "heavy" or (measure is None and "CA" not in last[1])
    return Chain(chain.name, "".join(letters), np.array(positions), np.array(breaks), heavy if by_heavy_atoms else None)
