# mypy: disable-error-code="import-untyped,import-not-found"
"""Compares `crm topics` with tomotopy's LDA, on one thread each, and checks it on planted topics.

Run it from anywhere, with NumPy and tomotopy installed:

    python3 benches/scripts/compare_tomotopy.py TOKENS LABELS [--crm PATH] [--target 2290]
    python3 benches/scripts/compare_tomotopy.py --planted [--crm PATH]

TOKENS has a document a line, as words with spaces between them, and LABELS has a label a line.
Either may be gzip. Every fifth document is held out. Without --crm the command is built with cargo.
"""

import argparse
import gzip
import json
import os
import resource
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from math import log
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
ROOT = Path(__file__).resolve().parents[2]
# The best of tomotopy's settings that we know for the newsgroups.
PEER_TOPICS, PEER_ETA, PEER_STEP, MAX_PEER_SWEEPS = 100, 0.05, 20, 2000


@dataclass
class Fit:
    """A row of `weights` for each word, and a column for each topic."""

    words: list[str]
    weights: Floats
    shares: Floats
    seconds: float


def read_lines(path: Path) -> list[str]:
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode().splitlines()


def entropy(items: list[Any]) -> float:
    return -sum(n / len(items) * log(n / len(items)) for n in Counter(items).values())


class Judge:
    """Scores any model alike, by completing held-out documents from their even words."""

    def __init__(self, lines: list[str], labels: list[str]) -> None:
        documents = [line.split() for line in lines]
        self.training = [words for i, words in enumerate(documents) if i % 5 != 4 and words]
        self.holders: dict[str, set[int]] = {}
        for i, words in enumerate(documents):
            for word in words:
                self.holders.setdefault(word, set()).add(i)
        self.count = len(documents)
        self.rows = {word: row for row, word in enumerate(self.holders)}
        held = [i for i in range(4, len(documents), 5) if len(documents[i]) > 1]
        self.held = [np.array([self.rows[word] for word in documents[i]]) for i in held]
        self.labels = [labels[i] for i in held]

    def association(self, a: str, b: str) -> float:
        """Normalised pointwise mutual information, over documents."""
        first, second = self.holders[a], self.holders[b]
        both = len(first & second)
        if both in (0, self.count):
            return 1.0 if both else -1.0
        return log(both * self.count / (len(first) * len(second))) / log(self.count / both)

    def score(self, fit: Fit) -> tuple[float, float, float]:
        """Perplexity, agreement with the labels, and coherence."""
        table = np.zeros((len(self.rows), len(fit.shares)))
        table[[self.rows[word] for word in fit.words]] = fit.weights / fit.weights.sum(axis=0)
        table = 0.9999 * table + 0.0001 / len(table)
        prior = fit.shares / fit.shares.sum()
        total, count, mains = 0.0, 0, []
        for words in self.held:
            chances = table[words[1::2]] @ mixture(table[words[::2]], prior)
            total, count = total + float(np.log(chances).sum()), count + len(chances)
            mains.append(int(mixture(table[words], prior).argmax()))
        joint = entropy(list(zip(mains, self.labels, strict=True)))
        agreement = 2 * (1 - joint / (entropy(mains) + entropy(self.labels)))
        tops = [[fit.words[i] for i in np.argsort(-topic)[:10]] for topic in fit.weights.T[prior > 0.005]]
        pairs = [self.association(a, b) for top in tops for a, b in combinations(top, 2)]
        return float(np.exp(-total / count)), agreement, float(np.mean(pairs))


def mixture(chances: Floats, prior: Floats) -> Floats:
    """A document's shares by 30 steps of EM, under a prior worth five words."""
    shares = prior
    for _ in range(30):
        counts = shares * (chances.T @ (1 / (chances @ shares)))
        shares = (counts + 5 * prior) / (len(chances) + 5)
    return shares


def run_crm(crm: str, documents: list[list[str]], *flags: str) -> Fit:
    """The time is the processor's for the whole command, reading and writing included."""
    with tempfile.TemporaryDirectory() as folder:
        text, table = Path(folder, "in.txt"), Path(folder, "weights.csv")
        text.write_text("".join(" ".join(words) + "\n" for words in documents))
        command = [crm, "topics", str(text), "--tokens", "--json", "--weights", str(table), *flags]
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        out = subprocess.check_output(command, env=os.environ | {"RAYON_NUM_THREADS": "1"})
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        shares = np.array([topic["share"] for topic in json.loads(out)["topics"]])
        rows = [line.rsplit(",", len(shares)) for line in read_lines(table)[1:]]
    return Fit([row[0] for row in rows], np.array([row[1:] for row in rows], dtype=float), shares, seconds)


def run_tomotopy(judge: Judge, target: float, seed: int) -> Fit:
    """Stops at the first check that reaches `target`. Only the time in training counts."""
    import tomotopy

    model = tomotopy.LDAModel(k=PEER_TOPICS, eta=PEER_ETA, seed=seed)
    for words in judge.training:
        model.add_doc(words)
    seconds = 0.0
    while True:
        start = time.process_time()
        model.train(PEER_STEP, workers=1)
        seconds += time.process_time() - start
        weights = np.array([model.get_topic_word_dist(k) for k in range(PEER_TOPICS)], dtype=float)
        fit = Fit(list(model.used_vocabs), weights.T, np.array(model.get_count_by_topics(), dtype=float), seconds)
        if judge.score(fit)[0] <= target or model.global_step >= MAX_PEER_SWEEPS:
            return fit


def compare(crm: str, judge: Judge, target: float, seeds: int) -> None:
    def show(name: str, fit: Fit) -> None:
        perplexity, agreement, coherence = judge.score(fit)
        figures = f"{perplexity:,.0f} | {agreement:.3f} | {coherence:.3f} | {fit.seconds:.2f}"
        print(f"| {name} | {len(fit.shares)} | {figures} |", flush=True)

    print("| system | topics | perplexity | agreement | coherence | seconds |\n|---|--:|--:|--:|--:|--:|")
    show("`crm topics`", run_crm(crm, judge.training))
    show("`crm topics --passes 1`", run_crm(crm, judge.training, "--passes", "1"))
    for seed in range(1, seeds + 1):
        show(f"tomotopy, seed {seed}", run_tomotopy(judge, target, seed))


def planted(crm: str, seeds: int) -> None:
    print("| topics | documents | vocabulary | η | α a topic | found | in one pass |\n|--:|--:|--:|--:|--:|--:|--:|")
    for words, eta, alpha in [(5000, 0.01, 0.05), (3000, 0.02, 0.1), (2000, 0.05, 0.1)]:
        for topics, size in [(5, 2000), (20, 4000), (80, 8000)]:
            found: list[list[int]] = [[], []]
            for seed in range(seeds):
                rng = np.random.default_rng([seed, topics, words])
                truth = rng.dirichlet(np.full(words, eta), topics)
                mixes = rng.dirichlet(np.full(topics, alpha), size)
                documents = [[f"w{w}" for w in rng.choice(words, 100, p=mix @ truth)] for mix in mixes]
                found[0].append(len(run_crm(crm, documents).shares))
                found[1].append(len(run_crm(crm, documents, "--passes", "1").shares))
            cells = " | ".join(", ".join(map(str, counts)) for counts in found)
            print(f"| {topics} | {size:,} | {words:,} | {eta} | {alpha} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
    parser.add_argument("--planted", action="store_true")
    parser.add_argument("--crm")
    parser.add_argument("--target", type=float, default=2290, help="the perplexity at which tomotopy stops")
    parser.add_argument("--seeds", type=int, default=2)
    flags = parser.parse_args()
    if len(flags.files) != (0 if flags.planted else 2):
        parser.error("give TOKENS and LABELS, or --planted")
    if flags.crm is None:
        subprocess.run(["cargo", "build", "--release", "--package", "crm-cli"], cwd=ROOT, check=True)
    crm = flags.crm or str(ROOT / "target/release/crm")
    if flags.planted:
        planted(crm, flags.seeds)
    else:
        compare(crm, Judge(*map(read_lines, flags.files)), flags.target, flags.seeds)


if __name__ == "__main__":
    main()
