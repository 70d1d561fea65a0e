# mypy: disable-error-code="import-untyped,import-not-found"
"""Effective samples a second of `crm mixture --method gibbs`, beside PyMC's stick-breaking mixture.

    python3 benches/scripts/compare_pymc.py PATH/TO/crm

Each runs one chain on one thread, on three Gaussian groups. The quantity is each model's own log
likelihood. Our time is the whole command's; PyMC's leaves out its compilation and its tuning.
"""

import json
import os
import subprocess
import sys
import time

import numpy as np
import pymc as pm
from arviz import ess
from numpy.typing import NDArray

STICKS = 15


def ours(crm: str, points: NDArray[np.float64]) -> float:
    command = [crm, "mixture", "-", "--json", "--method", "gibbs", "--chains", "1"]
    start = time.perf_counter()
    output = subprocess.check_output(
        [*command, "--concentration", "1"],
        input="\n".join(map(str, points.tolist())),
        env={**os.environ, "RAYON_NUM_THREADS": "1"},
        text=True,
    )
    seconds = time.perf_counter() - start
    return float(json.loads(output)["effective_size"]["ln_likelihood"]) / seconds


def theirs(points: NDArray[np.float64], draws: int) -> float:
    times: list[float] = []
    with pm.Model():
        weights = pm.StickBreakingWeights("weights", alpha=1, K=STICKS - 1)
        variances = pm.InverseGamma("variances", 2.5, 2, shape=STICKS)
        means = pm.Normal("means", 0, 10, shape=STICKS)
        law = pm.NormalMixture.dist(w=weights, mu=means, sigma=variances**0.5)
        likelihood = pm.Potential("data", pm.logp(law, points).sum())
        pm.Deterministic("likelihood", likelihood)
        trace = pm.sample(
            draws,
            tune=draws,
            chains=1,
            random_seed=1,
            progressbar=False,
            callback=lambda **_: times.append(time.perf_counter()),
        )
    size = ess(np.asarray(trace.posterior["likelihood"]))
    return float(size) / (times[-1] - times[-draws - 1])


def main() -> None:
    print("| points | crm | PyMC | ratio |")
    for rows, draws in ((100, 500), (10_000, 50)):
        points = np.random.default_rng(1).normal(np.resize([-5.0, 0.0, 6.0], rows))
        own, peer = ours(sys.argv[1], points), theirs(points, draws)
        print(f"| {rows} | {own:.0f} | {peer:.2g} | {own / peer:.0f} |", flush=True)


if __name__ == "__main__":
    main()
