"""Seconds for 1,000 effective samples of the wine model's slowest parameter, against NumPyro. Needs uv."""

import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, run_process
from palate.models.ordinal.bayes.sampling import convergence

WINE = Path(__file__).parents[2] / "shared/data/studies/winequality-red.csv"
NUMPYRO = ["uv", "run", "--isolated", "--no-project", "--with", "numpyro==0.22.0", "python"]
ONE_THREAD = {"OMP_NUM_THREADS": "1", "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"}


def sampled(python: Sequence[str], sampler: str, env: Mapping[str, str]) -> tuple[float, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        script, out = Path(__file__).with_name("ordinal_samplers.py"), Path(folder, "out.npz")
        run_process([*python, script, sampler, WINE, out], {**ONE_THREAD, **env})
        with np.load(out) as saved:
            return 1000 * float(saved["seconds"]) / convergence(saved["draws"])[1].min(), saved["draws"]


def rows() -> Iterator[Row]:
    peer_seconds, peer_draws = sampled(NUMPYRO, "numpyro", {})
    with tempfile.TemporaryDirectory() as cache:
        for case in ("wine, first run after installing", "wine, later runs"):
            seconds, draws = sampled([sys.executable], "palate", {"NUMBA_CACHE_DIR": cache})
            gap = np.abs((draws.mean((0, 1)) - peer_draws.mean((0, 1))) / draws.std((0, 1))).max()
            if gap > 0.15:
                raise AssertionError(f"The posterior means differ by {gap:.2f} standard deviations")
            yield Row(case, seconds, "NumPyro", peer_seconds, "≥ 20", f"means within {gap:.2f} posterior SD")
