"""Compares `crm discover` with Chao's extrapolation, on random parts of a survey.

    python3 benches/scripts/compare_chao.py PATH/TO/crm matrix|counts|frequencies SURVEY.csv

The file has a header. A matrix has a label and then a column for each species, and its rows are
sampled. Of counts and frequencies, the individuals are. The forecast is of the species in the rest.
"""

import csv
import json
import subprocess
import sys
from collections import Counter
from random import Random
from statistics import fmean

SHARES = (0.1, 0.2, 0.5)
SPLITS = 100

Unit = dict[int, int]


def units(kind: str, rows: list[list[str]]) -> list[Unit]:
    """For each plot or individual, the count of each species in it."""
    cells = [[round(float(cell)) for cell in row[1:]] for row in rows]
    if kind == "matrix":
        return [{j: count for j, count in enumerate(row) if count} for row in cells]
    counts = [sum(row) for row in cells]
    if kind == "frequencies":
        counts = [int(row[0]) for row, n in zip(rows, counts) for _ in range(n)]
    return [{j: 1} for j, count in enumerate(counts) for _ in range(count)]


def chao(seen: Counter[int], size: int, ahead: int) -> float:
    """Equations 9 and 18 of Chao et al. (2014), Ecological Monographs 84."""
    once, twice = (sum(n == k for n in seen.values()) for k in (1, 2))
    if once == 0:
        return 0.0
    unseen = (size - 1) / size * once * (once / twice if twice else once - 1) / 2
    return unseen * (1 - (1 - once / (size * unseen + once)) ** ahead)


def forecast(crm: str, kind: str, part: list[Unit], ahead: int) -> dict[str, float]:
    if kind == "matrix":
        lines = [
            f"p{i},s{j},{n}" for i, unit in enumerate(part) for j, n in unit.items()
        ]
        header, flags = "observation,feature,count", ["-n", str(len(part))]
    else:
        lines = [
            f"s{j},{n}" for j, n in Counter(j for unit in part for j in unit).items()
        ]
        header, flags = "feature,count", []
    command = [crm, "discover", "-", "--ahead", str(ahead), "--json", *flags]
    text = "\n".join([header, *lines])
    done = subprocess.run(
        command, input=text, capture_output=True, text=True, check=True
    )
    return dict(json.loads(done.stdout)["forecast"])


def main() -> None:
    crm, kind, path = sys.argv[1:]
    with open(path, newline="", encoding="utf-8") as file:
        survey = units(kind, list(csv.reader(file))[1:])
    species, rng = len({j for unit in survey for j in unit}), Random(0)
    print("| seen | new species | our error | Chao's | 90% interval held |")
    for share in SHARES:
        size, results = round(share * len(survey)), []
        for _ in range(SPLITS):
            part, ahead = rng.sample(survey, size), len(survey) - size
            seen = Counter(j for unit in part for j in unit)
            ours, truth = forecast(crm, kind, part, ahead), species - len(seen)
            errors = [abs(x - truth) for x in (ours["mean"], chao(seen, size, ahead))]
            results.append((truth, *errors, ours["low"] <= truth <= ours["high"]))
        new, error, theirs, held = map(fmean, zip(*results))
        print(f"| {share:.0%} | {new:.1f} | {error:.1f} | {theirs:.1f} | {held:.0%} |")


if __name__ == "__main__":
    main()
