"""The study spec: one TOML file that describes a whole experiment."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from ..core import PottsbenchError
from ..core.io.files import PathLike, about, read_text

SHIPPED = Path(__file__).parent / "specs"


class SpecError(PottsbenchError):
    """Every fault of a spec, each with its key."""

    def __init__(self, file: PathLike, faults: list[str]) -> None:
        self.faults = list(dict.fromkeys(faults))
        super().__init__(f"{file}: " + "; ".join(self.faults))


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


_OneOrMore = BeforeValidator(_as_list)
Names = Annotated[list[str], _OneOrMore]
Targets = Annotated[list[Literal["family"] | PositiveFloat], _OneOrMore]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class _RandomChains(_Table):
    copies: PositiveInt = 1
    length: int = Field(50, ge=2)
    alphabet: str = "protein"
    strength: float = Field(0.3, ge=0)
    degree: float = Field(3.0, ge=0)
    entropies: tuple[float, float] = (0.3, 0.9)
    min_separation: PositiveInt = 6


class RandomTruths(_RandomChains):
    kind: Literal["random"]
    name: str = "random"


class ComplexTruths(_RandomChains):
    """Two random truths of `length` columns each."""

    kind: Literal["complex"]
    name: str = "complex"
    interface_pairs: PositiveInt = 20
    interface_strength: float = Field(0.3, ge=0)


class LatticeTruths(_Table):
    kind: Literal["lattice"]
    name: str = "lattice"
    copies: PositiveInt = 1
    native: int | None = Field(None, ge=1, le=103_346)
    competitors: int = Field(10_000, ge=2, le=103_346)
    beta: float = Field(1000.0, ge=0)
    potts: Literal["dense", "masked"] | None = None


class FamilyTruths(_Table):
    """`alignment` may hold wildcards. In `structure`, `{name}` is an alignment's file name up to its first dot."""

    kind: Literal["family"]
    alignment: str
    structure: str
    max_length: PositiveInt | None = None
    limit: PositiveInt | None = None
    cutoff: PositiveFloat = 12.0
    max_row_gaps: float = Field(0.75, ge=0, le=1)
    max_column_gaps: float = Field(0.5, ge=0, le=1)
    min_separation: PositiveInt = 6


class FileTruths(_Table):
    kind: Literal["file"]
    path: str


TruthEntry = Annotated[
    RandomTruths | ComplexTruths | LatticeTruths | FamilyTruths | FileTruths, Field(discriminator="kind")
]


class _ForSomeTruths(_Table):
    truths: Names | None = None
    max_length: PositiveInt | None = None


class Condition(_ForSomeTruths):
    """A way to make alignments. Lists of `n` and of a diversity give every combination."""

    tree: str
    name: str | None = None
    protocol: str = ""
    n: Annotated[list[PositiveInt], _OneOrMore] | None = None
    rate: Annotated[list[PositiveFloat], _OneOrMore] | None = None
    neff: Targets | None = None
    neff_ccmgen: Targets | None = None
    meff: Targets | None = None
    identity: Targets | None = None
    root: Literal["equilibrium", "ccmgen"] = "equilibrium"
    copy_gaps: bool = False
    null: bool = False
    gamma: float | None = Field(None, ge=0.05)
    sweeps: PositiveInt | None = None
    replicates: PositiveInt | None = None

    @property
    def targets(self) -> dict[str, list[Any]]:
        return {
            name: own for name in ("rate", "neff", "neff_ccmgen", "meff", "identity") if (own := getattr(self, name))
        }

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len(self.targets) > 1:
            raise ValueError(f"give only one of {', '.join(self.targets)}")
        allowed = {"real": set(), "independent": {"n", "null", "sweeps", "replicates", "copy_gaps"}}.get(self.tree)
        if allowed is not None and (
            unused := self.model_fields_set - allowed - {"tree", "name", "protocol", "truths", "max_length"}
        ):
            raise ValueError(f"{', '.join(sorted(unused))} cannot be used with the tree {self.tree!r}")
        return self


class MethodEntry(_ForSomeTruths):
    """Either a `method`, or a folder of `predictions` that are named after their data sets."""

    method: str | None = None
    predictions: str | None = None
    name: str | None = None
    parameters: dict[str, Any] = {}
    gaps: Literal["missing", "state"] | None = None
    corrections: Names | None = None
    conditions: Names | None = None
    seed: int = 0
    time_limit: PositiveFloat | None = None

    @classmethod
    def from_command_line(cls, method: str, **fields: Any) -> Self:
        """A plug-in's file is then meant from the working folder, not from the spec's."""
        file, _, name = method.rpartition(":")
        return cls(
            method=f"{Path(file).resolve()}:{name}" if file.endswith(".py") and "{" not in method else method, **fields
        )

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.method is None) == (self.predictions is None):
            raise ValueError("give either method or predictions")
        return self


class Spec(_Table):
    """The first of the `metrics` is the primary one."""

    name: str = "study"
    description: str = ""
    seed: int = 1
    replicates: PositiveInt = 1
    metrics: Names = Field(["average_precision", "precision_L"], min_length=1)
    corrections: Names = Field(["apc"], min_length=1)
    claims: Literal["ccmgen"] | None = None
    parameters: dict[str, str] = {}
    truths: list[TruthEntry] = []
    conditions: list[Condition] = []
    datasets: Names = []
    methods: list[MethodEntry] = Field(min_length=1)
    slurm: dict[str, Any] = {}


def locate(source: PathLike) -> Path:
    """A spec's file, or the shipped spec of that name."""
    shipped = SHIPPED / f"{Path(source).name.removesuffix('.toml')}.toml"
    return shipped if not Path(source).is_file() and len(Path(source).parts) == 1 and shipped.exists() else Path(source)


def read_spec(file: Path, parameters: Mapping[str, str]) -> tuple[Spec, list[str]]:
    """The valid part of the spec, and the faults of the rest. `{name}` in any text is that parameter's value."""
    with about(file):
        try:
            raw = tomllib.loads(read_text(file))
        except tomllib.TOMLDecodeError as error:
            raise PottsbenchError(str(error)) from error
    declared: dict[str, Any] = raw["parameters"] if isinstance(raw.get("parameters"), dict) else {}
    faults = [f"parameters.{name}: the spec has no such parameter" for name in parameters.keys() - declared.keys()]
    # A path typed on the command line is meant from the working folder, and one in the spec from the spec's.
    values = declared | {
        name: str(Path(text).resolve()) if Path(text).exists() else text for name, text in parameters.items()
    }
    faults += [
        f"parameters.{name}: give it a value, as in --set {name}=..." for name, text in values.items() if text == ""
    ]
    raw = {"name": file.stem} | _filled(raw, values)
    try:
        return Spec.model_validate(raw), faults
    except ValidationError as error:
        errors = error.errors()
    faults += [f"{_key(each['loc'])}: {each['msg'].removeprefix('Value error, ')}" for each in errors]
    return _valid_part(raw, [each["loc"] for each in errors]), faults


def _filled(value: Any, parameters: Mapping[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: _filled(own, parameters) for key, own in value.items()}
    if isinstance(value, list):
        return [_filled(own, parameters) for own in value]
    for name, text in parameters.items() if isinstance(value, str) else ():
        value = value.replace(f"{{{name}}}", str(text))
    return value


def _key(location: tuple[Any, ...]) -> str:
    """Like `methods[2].seed`, counting from 1. A union's own labels are left out."""
    is_truth = location[:1] == ("truths",)
    parts = [
        part
        for place, part in enumerate(location)
        if not (is_truth and place == 2) and "[" not in str(part) and "-" not in str(part)
    ]
    return "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in parts).lstrip(".")


def _valid_part(raw: dict[str, Any], faulty: list[tuple[Any, ...]]) -> Spec:
    """With None for each faulty entry, so that the others can be checked further under their own numbers."""
    lists = ("truths", "conditions", "methods")
    plain = {key: value for key, value in raw.items() if key not in lists and all(key != place[0] for place in faulty)}
    placeholder = [{"method": "ind"}]
    entries = {
        key: [
            None
            if any(place[:2] == (key, index) for place in faulty)
            else getattr(Spec.model_validate({"methods": placeholder, key: [entry]}), key)[0]
            for index, entry in enumerate(raw[key] if isinstance(raw.get(key), list) else [])
        ]
        for key in lists
    }
    return Spec.model_validate(plain | {"methods": placeholder}).model_copy(update=entries)
