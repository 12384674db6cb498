"""The native model file: a versioned `.npz` with no pickle. A truth file is a model file with more arrays."""

import io
import json
import zipfile
from typing import Any

import numpy as np

from ...engine.sampler import SAMPLER_VERSION
from ..alphabet import Alphabet
from ..contacts import ContactMap
from ..errors import PottsbenchError
from ..lattice import LatticeProtein
from ..model import PottsModel
from ..numbering import Numbering
from ..truth import Truth

FORMAT = "pottsbench model"
FORMAT_VERSION = 1

_MEASURED = ("start", "burn_in", "mixed", "probes")


def parse(content: bytes) -> Truth:
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        return _truth(dict(archive))


def _truth(arrays: dict[str, Any]) -> Truth:
    if arrays["format_version"] > FORMAT_VERSION:
        raise PottsbenchError(f"model format {arrays['format_version']} needs a newer pottsbench")
    if "folds" in arrays:
        model = LatticeProtein(
            arrays["folds"], int(arrays["native"]), float(arrays["beta"]), arrays["contact_energies"]
        )
    else:
        numbering = Numbering(arrays["columns"], int(arrays["span"]))
        model = PottsModel(
            Alphabet(str(arrays["alphabet"])), arrays["fields"], arrays["pairs"], arrays["couplings"], numbering
        )
    contacts = (
        ContactMap(
            arrays["touching"],
            arrays["resolved"],
            arrays.get("positions"),
            arrays.get("possible"),
            arrays.get("atom_distances"),
        )
        if "touching" in arrays
        else None
    )
    if arrays.get("sampler_version") == SAMPLER_VERSION:
        model.measured.update({name: arrays[name] for name in _MEASURED if name in arrays})
    origin = json.loads(str(arrays["origin"]))
    return Truth(model, contacts, int(arrays["min_separation"]), origin, arrays.get("chain_order"))


def render(truth: Truth) -> bytes:
    model = truth.model
    own = (
        ("fields", "pairs", "couplings")
        if isinstance(model, PottsModel)
        else ("folds", "native", "beta", "contact_energies")
    )
    arrays = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "alphabet": model.alphabet.letters,
        "columns": model.numbering.columns,
        "span": model.numbering.span,
        **{name: getattr(model, name) for name in own},
        **{
            name: getattr(truth.contacts, name, None)
            for name in ("touching", "resolved", "positions", "possible", "atom_distances")
        },
        "sampler_version": SAMPLER_VERSION,
        **{name: model.measured.get(name) for name in _MEASURED},
        "min_separation": truth.min_separation,
        "chain_order": truth.chain_order,
        "origin": json.dumps(truth.origin),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in arrays.items():
            if array is not None:
                # A bare ZipInfo has a fixed date, so equal models are equal files.
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
    return buffer.getvalue()
