"""Drawing from a posterior until the draws can be trusted."""

from collections.abc import Callable
from dataclasses import dataclass

import emcee
import numpy as np
from numpy.typing import NDArray

from model.errors import UserError

Floats = NDArray[np.float64]

WALKERS = 48
ROUND = 500
MAX_ROUNDS = 60
# emcee's manual trusts the autocorrelation time of a chain that is 50 times as long as it.
TRUSTED_LENGTH = 50
ENOUGH_DRAWS = 2500


@dataclass(frozen=True)
class Posterior:
    draws: Floats  # [draws, parameters]
    effective: int  # independent draws that they are worth, for the worst parameter


def sample(log_density: Callable[[Floats], Floats], centre: Floats, spread: Floats) -> Posterior:
    """`log_density` takes [walkers, parameters]. The same arguments give the same draws."""
    random = np.random.RandomState(0)
    size = len(centre)
    walkers = max(WALKERS, 4 * size)
    moves = [(emcee.moves.DEMove(), 0.7), (emcee.moves.StretchMove(), 0.3)]
    sampler = emcee.EnsembleSampler(walkers, size, log_density, moves=moves, vectorize=True)
    start = centre + spread * random.uniform(-1, 1, (walkers, size))
    state = emcee.State(start, random_state=random.get_state())
    for _ in range(MAX_ROUNDS):
        state = sampler.run_mcmc(state, ROUND)
        chain = sampler.get_chain(discard=sampler.iteration // 5)  # [steps, walkers, parameters]
        time = float(emcee.autocorr.integrated_time(chain, tol=0).max())
        effective = len(chain) * walkers / time
        if len(chain) >= TRUSTED_LENGTH * time and effective >= ENOUGH_DRAWS:
            return Posterior(chain[:: max(int(time / 4), 1)].reshape(-1, size), int(effective))
    raise UserError(
        f"The sampler did not converge in {sampler.iteration:,} steps, so there is no verdict. "
        "Compare fewer approaches with --only."
    )
