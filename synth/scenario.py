"""A way to simulate, named as users name it: the part that `evolve` on the command line and studies share."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ..core import Alignment, PottsbenchError, Tree, Truth, read_tree
from ..engine.streams import derive_seed
from .dataset import DataSet
from .diversity import Diversity, Neff
from .evolution import evolve, gamma_rates
from .trees import GENERATORS
from .twin import family_tree, with_own_gaps

TREE_NAMES = (*GENERATORS, "family")
DEFAULT_LEAVES = 1000


@dataclass(frozen=True, eq=False)
class Scenario:
    """Call it with a seed to get a data set. Random trees are drawn anew for each seed.

    tree: one of `TREE_NAMES`, or a tree's file.
    like: a real family. It supplies N and Neff unless they are given, and the tree `family`, which keeps its
        own depth.
    copy_gaps: lay that family's gaps over the rows: each row's own on its twin, and random rows' elsewhere.
    options: further arguments of `evolve`.
    """

    truth: Truth
    tree: str
    count: int | None = None
    rate: float | None = None
    diversity: Diversity | None = None
    like: Alignment | None = None
    copy_gaps: bool = False
    gamma: float | None = None
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.like is None and (self.copy_gaps or self.tree == "family"):
            raise PottsbenchError("the tree `family` and copied gaps need a real family (--like)")
        if self.tree not in TREE_NAMES and not Path(self.tree).exists():
            raise PottsbenchError(f"the tree {self.tree!r} is not {', '.join(TREE_NAMES)} or an existing file")

    def __call__(self, seed: int) -> DataSet:
        family, diversity = self._family, self.diversity
        tree = self._tree(seed)
        if self.count not in (None, len(tree)):
            raise PottsbenchError(f"the tree {self.tree} has {len(tree)} leaves, but {self.count} were asked for")
        if family and self.rate is None and self.tree != "family":
            diversity = diversity or Neff.of(family)
        data = evolve(
            self.truth, tree, rate=self.rate, diversity=diversity, gamma=self.gamma, seed=seed, **self.options
        )
        data.record["tree"] = self.tree if self.tree in TREE_NAMES else "file"
        if not (family and self.copy_gaps):
            return data
        return with_own_gaps(data, family) if self.tree == "family" else data.with_random_gaps(family)

    @cached_property
    def _family(self) -> Alignment | None:
        return self.like and self.like.restricted_to(self.truth.model.numbering)

    @cached_property
    def _fixed_tree(self) -> Tree:
        if self._family and self.tree == "family":
            return family_tree(self.truth, self._family, sweeps=self.options.get("sweeps"))
        return read_tree(self.tree)

    def _tree(self, seed: int) -> Tree:
        if self.tree in GENERATORS:
            count = self.count or (len(self.like) if self.like else DEFAULT_LEAVES)
            return GENERATORS[self.tree](count, derive_seed(seed, "tree"))
        if self._family and self.tree == "family" and self.gamma is not None:
            rates = gamma_rates(self.gamma, self.truth.model.length, seed)
            return family_tree(self.truth, self._family, site_rates=rates, sweeps=self.options.get("sweeps"))
        return self._fixed_tree
