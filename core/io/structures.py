"""PDB and mmCIF structures, through gemmi."""

import re
from typing import Any

import numpy as np

from ..errors import PottsbenchError
from ..structure import Chain, Structure
from .files import PathLike, about, read_text

_REPRESENTATIVE_ATOMS = ("CB", "CA", "C1'", "C1*")
# Backbone atoms of successive residues that are further apart than this, in Å, have residues missing between.
_LONGEST_STEP = {"CA": 4.5, "C1'": 10.0}


def read_structure(path: PathLike, chain: str | None = None) -> Structure:
    """Read the first model of a PDB or mmCIF file: all of its chains, or the one named."""
    import gemmi

    with about(path):
        text = read_text(path)
        try:
            if re.search(r"^data_", text, re.MULTILINE):
                parsed = gemmi.make_structure_from_block(gemmi.cif.read_string(text)[0])
            else:
                # Old files keep line numbers where newer ones have the element and the charge.
                parsed = gemmi.read_pdb_string(text, max_line_length=72)
            parsed.setup_entities()
            chains = [found for each in (parsed[0] if len(parsed) else ()) if (found := _chain(each))]
        except (RuntimeError, ValueError, IndexError) as error:
            raise PottsbenchError(f"this is not a valid PDB or mmCIF file ({' '.join(str(error).split())})") from error
        if not chains:
            raise PottsbenchError("no protein or nucleic acid chain was found; expected a PDB or mmCIF file")
        chosen = tuple(each for each in chains if chain in (None, each.name))
        if not chosen:
            raise PottsbenchError(f"there is no chain {chain!r}, only {', '.join(repr(c.name) for c in chains)}")
        return Structure(chosen, str(path))


def _chain(chain: Any) -> Chain | None:
    import gemmi

    letters, positions, breaks, last = [], [], [], None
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
        number = residue.seqid.num
        if last is None:
            breaks.append(False)
        else:
            steps = [atoms[n].dist(last[1][n]) > far for n, far in _LONGEST_STEP.items() if n in atoms and n in last[1]]
            breaks.append(number > last[0] + 1 or any(steps))
        last = number, atoms
    return Chain(chain.name, "".join(letters), np.array(positions), np.array(breaks)) if letters else None
