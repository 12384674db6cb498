"""Likelihood maximisation by persistent contrastive divergence."""

from ..core import Alignment
from ..core.errors import require_positive
from .contract import Inference, Mask, pairs_of
from .learning import Schedule, learn, moments


def pcd(
    alignment: Alignment,
    *,
    mask: Mask | None = None,
    seed: int = 0,
    coupling_penalty: float | None = None,
    chains: int = 2000,
    tolerance: float = 0.025,
    max_steps: int = 3150,
) -> Inference:
    """Persistent contrastive divergence: the penalised likelihood, one Gibbs sweep a step.

    Maximises Σ_n w_n ln P(x_n) − coupling_penalty·Σ_{i<j} ‖J_ij‖², with CCMpredPy's 0.1·(L − 1) by default.
    The fields are free, so the model reproduces the site frequencies.
    """
    penalty = 0.1 * (alignment.length - 1) if coupling_penalty is None else coupling_penalty
    require_positive("coupling_penalty", penalty)
    schedule = Schedule(chains, 1, tolerance, max_steps)
    return learn(alignment, moments(alignment, pairs_of(alignment, mask), penalty), schedule, seed)
