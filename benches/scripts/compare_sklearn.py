# mypy: disable-error-code="import-untyped,import-not-found"
"""Compares `crm mixture` with scikit-learn's BayesianGaussianMixture, on one thread each.

Run it from anywhere, with NumPy, SciPy and scikit-learn installed:

    python3 benches/scripts/compare_sklearn.py [quality] [groups] [sweep] [whole]

It builds what it needs with cargo, and prints Markdown tables.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import BayesianGaussianMixture
from threadpoolctl import threadpool_limits

Table = NDArray[np.float64]

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
ONE_THREAD = {**os.environ, "RAYON_NUM_THREADS": "1"}
COMPONENTS = 30
SPLITS = 10
ROWS = 100_000


def build(*target: str) -> None:
    subprocess.run(["cargo", "build", "--release", "-q", *target], cwd=ROOT, check=True)


def crm_mixture(
    train: Table, test: Table | None = None, seed: int = 0
) -> tuple[dict[str, Any], float]:
    """The command's report with its labels, and its seconds from start to exit."""
    with tempfile.TemporaryDirectory() as folder:
        command = [str(RELEASE / "crm"), "mixture", "train.csv", "--json"]
        command += ["--labels", "labels.csv", "--seed", str(seed)]
        np.savetxt(Path(folder, "train.csv"), train, fmt="%.10g", delimiter=",")
        if test is not None:
            np.savetxt(Path(folder, "test.csv"), test, fmt="%.10g", delimiter=",")
            command += ["--test", "test.csv"]
        start = time.perf_counter()
        output = subprocess.check_output(command, cwd=folder, env=ONE_THREAD)
        seconds = time.perf_counter() - start
        labels = np.loadtxt(Path(folder, "labels.csv"), delimiter=",", skiprows=1)
        return {**json.loads(output), "labels": labels[:, 1]}, seconds


def peer(iterations: int, seed: int = 0, tolerance: float = 1e-3) -> Any:
    return BayesianGaussianMixture(
        n_components=COMPONENTS, max_iter=iterations, tol=tolerance, random_state=seed
    )


def fitted_ln_density(model: Any, test: Table) -> float:
    """Of the fitted Gaussians. `score` is lower, since it averages logs over the posterior."""
    parts = zip(model.weights_, model.means_, model.covariances_, strict=True)
    logs = [
        np.log(w) + multivariate_normal(mean, cov).logpdf(test)
        for w, mean, cov in parts
    ]
    return float(np.mean(logsumexp(logs, axis=0)))


def load_penguins() -> tuple[Table, NDArray[np.str_]]:
    path = ROOT / "crates/crm-cli/data/penguins.csv"
    sizes = np.genfromtxt(path, delimiter=",", skip_header=1, usecols=range(2, 6))
    species = np.loadtxt(path, dtype=str, delimiter=",", skiprows=1, usecols=0)
    is_measured = ~np.isnan(sizes).any(axis=1)
    return sizes[is_measured], species[is_measured]


def real_tables() -> dict[str, Table]:
    return {
        "iris": load_iris().data,
        "penguins": load_penguins()[0],
        "digits, 20 components": PCA(20, random_state=0).fit_transform(
            load_digits().data
        ),
    }


def quality() -> None:
    build("-p", "crm-cli")
    print(
        "| table | crm | scikit-learn, fitted | scikit-learn, `score` | least lead | clusters |"
    )
    print("|---|---|---|---|---|---|")
    for name, table in real_tables().items():
        results = []
        for seed in range(SPLITS):
            test, train = np.split(
                np.random.default_rng(seed).permutation(table), [len(table) // 4]
            )
            report, _ = crm_mixture(train, test)
            model = peer(1000, seed).fit(train)
            theirs = [fitted_ln_density(model, test), model.score(test)]
            results.append(
                [report["test_ln_density"], *theirs, len(report["clusters"])]
            )
        ours, fitted, score, clusters = np.transpose(results)
        print(
            f"| {name} | {ours.mean():.2f} | {fitted.mean():.2f} | {score.mean():.2f} "
            f"| {(ours - fitted).min():.2f} | {clusters.min():.0f} to {clusters.max():.0f} |"
        )


def groups() -> None:
    build("-p", "crm-cli")
    print("| table | crm | over five seeds | with 5% blank | scikit-learn |")
    print("|---|---|---|---|---|")
    loaders = (load_iris, load_wine, load_breast_cancer, load_digits)
    tables = {load.__name__[5:]: load(return_X_y=True) for load in loaders}
    for name, (table, truth) in {**tables, "penguins": load_penguins()}.items():
        is_blank = np.random.default_rng(0).random(table.shape) < 0.05
        fits = [crm_mixture(table, seed=seed) for seed in range(5)]
        fits.append(crm_mixture(np.where(is_blank, np.nan, table)))
        *ours, blank = (adjusted_rand_score(truth, fit["labels"]) for fit, _ in fits)
        theirs = adjusted_rand_score(truth, peer(1000).fit_predict(table))
        print(
            f"| {name} | {ours[0]:.2f} | {min(ours):.2f} to {max(ours):.2f} "
            f"| {blank:.2f} | {theirs:.2f} |"
        )


def blobs(centres: Table) -> Table:
    rng = np.random.default_rng(0)
    return np.asarray(rng.normal(rng.choice(centres, ROWS)), dtype=np.float64)


def separated_centres(columns: int) -> Table:
    if columns == 2:
        return 10.0 * np.array([divmod(k, 5) for k in range(10)], dtype=np.float64)
    return 8.0 * np.eye(10, columns)


def peer_seconds(table: Table, iterations: int) -> float:
    """Of so many iterations, apart from the initialization and the last labelling."""
    model = peer(1, tolerance=0.0).set_params(warm_start=True).fit(table)
    seconds = []
    for count in (1, 1 + iterations):
        start = time.perf_counter()
        model.set_params(max_iter=count).fit(table)
        seconds.append(time.perf_counter() - start)
    return seconds[1] - seconds[0]


def sweep() -> None:
    build("-p", "crm-benches", "--example", "sweep")
    print(
        "| columns | clusters | live components | crm, ms | scikit-learn, ms | ratio |"
    )
    print("|---|---|---|---|---|---|")
    for columns, spread in ((2, 6.0), (10, 1.2)):
        overlapping = spread * np.random.default_rng(1).normal(
            size=(COMPONENTS, columns)
        )
        kinds = {
            "10 separated": separated_centres(columns),
            "30 overlapping": overlapping,
        }
        for kind, centres in kinds.items():
            table = blobs(centres)
            text = "\n".join(" ".join(map(str, row)) for row in table.tolist())
            command = [RELEASE / "examples/sweep"]
            ours, live = subprocess.check_output(
                command, input=text, env=ONE_THREAD, text=True
            ).split()
            theirs = peer_seconds(table, 6) / 6
            print(
                f"| {columns} | {kind} | {live} | {1e3 * float(ours):.1f} | {1e3 * theirs:.0f} "
                f"| {theirs / float(ours):.0f} |"
            )


def whole() -> None:
    build("-p", "crm-cli")
    print("| table | clusters found | seconds |")
    print("|---|---|---|")
    rng = np.random.default_rng(0)
    tables = {
        "100,000 rows of 2 columns, 10 groups": blobs(separated_centres(2)),
        "100,000 rows of 10 columns, 10 groups": blobs(separated_centres(10)),
        "100,000 uniform rows of 3 columns": rng.random((ROWS, 3)),
        "300,000 of them": rng.random((3 * ROWS, 3)),
        "3,000 rows of 200 columns, 5 groups": rng.normal(
            np.tile(2 * rng.normal(size=(5, 200)), (600, 1))
        ),
        "500 groups of 50 rows, 5 columns": rng.normal(
            np.tile(20 * rng.normal(size=(500, 5)), (50, 1))
        ),
    }
    for name, table in tables.items():
        report, seconds = crm_mixture(table)
        print(f"| {name} | {len(report['clusters'])} | {seconds:.2f} |")


def main() -> None:
    parts = {part.__name__: part for part in (quality, groups, sweep, whole)}
    names = sys.argv[1:] or list(parts)
    if not set(names) <= set(parts):
        sys.exit(f"the parts are {', '.join(parts)}")
    warnings.simplefilter("ignore", ConvergenceWarning)
    with threadpool_limits(1):
        for name in names:
            parts[name]()
            print(flush=True)


if __name__ == "__main__":
    main()
