"""Runs in a process of its own: `python ordinal_samplers.py SAMPLER WINE.csv OUT.npz`.

Each sampler takes four chains of 1,000 draws from the same posterior, with its own default tuning. The clock is the
process's CPU time, from after the imports to the draws, so it includes compiling.
"""

import sys
import time

import numpy as np


def palate(x, quality):
    import polars as pl

    from palate.models.ordinal.bayes.posterior import bayesian_ordinal_model
    from palate.models.ordinal.bayes.sampling import library

    library("nutpie")
    table = pl.DataFrame({"quality": quality, "sulphates": x[:, 0], "alcohol": x[:, 1]})
    return lambda: bayesian_ordinal_model("quality ~ sulphates + alcohol", table).draws


def numpyro(x, quality):
    import jax
    import numpyro
    import numpyro.distributions as dist
    from numpyro.infer import MCMC, NUTS

    def model():
        cuts = numpyro.sample("cuts", dist.ImproperUniform(dist.constraints.ordered_vector, (), (5,)))
        numpyro.factor("cuts_prior", dist.StudentT(3, 0, 5).log_prob(cuts).sum())
        slopes = numpyro.sample("slopes", dist.StudentT(3, 0, 2.5).expand([2]))
        numpyro.sample("quality", dist.OrderedLogistic(x @ slopes, cuts), obs=(quality - 3).astype(int))

    def run():
        sampler = MCMC(NUTS(model), num_warmup=1000, num_samples=1000, num_chains=4, **quiet)
        sampler.run(jax.random.PRNGKey(0))
        draws = sampler.get_samples(group_by_chain=True)
        return np.concatenate([draws["cuts"], draws["slopes"]], axis=-1)

    numpyro.enable_x64()
    quiet = {"chain_method": "sequential", "progress_bar": False}
    return run


if __name__ == "__main__":
    sampler, file, out = sys.argv[1:]
    *columns, quality = np.loadtxt(file, delimiter=";", skiprows=1, usecols=(9, 10, 11)).T
    x = np.column_stack(columns)
    work = {"palate": palate, "numpyro": numpyro}[sampler]((x - x.mean(axis=0)) / x.std(axis=0), quality)
    start = time.process_time()
    draws = work()
    np.savez(out, draws=draws, seconds=time.process_time() - start)
