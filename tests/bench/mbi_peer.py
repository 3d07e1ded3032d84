"""Run AIM or MST on the `mbi` package, from a CSV file to a CSV file.

The package has the estimator but not the two mechanisms. These drivers follow the ones in its
repository, with their defaults: all pairs as the workload, 16 rounds a column, 80 MB, and 1,000
steps of mirror descent a round for AIM; 2,500 and 10,000 steps for MST.
"""

import argparse
import gc
import itertools
import json
import math
import sys
import time
from pathlib import Path
from typing import Any

import jax
import mbi
import networkx as nx
import numpy as np
import pandas as pd
from scipy import optimize, special

Clique = tuple[str, ...]
RANDOM = np.random.default_rng()


def rho_of(epsilon: float, delta: float) -> float:
    """The largest zCDP budget within (epsilon, delta), by Canonne, Kamath and Steinke's bound."""
    orders = 1 + np.geomspace(1e-2, 1e4, 4000)

    def excess(rho: float) -> float:
        logs = (orders - 1) * (orders * rho - epsilon) + orders * np.log1p(-1 / orders)
        return float(np.min(logs - np.log(orders - 1))) - math.log(delta)

    return float(optimize.brentq(excess, 1e-9, epsilon + 1))


class Coder:
    """One value for each integer of a range up to 100, else one for the minimum and 32 bins."""

    def __init__(self, spec: dict[str, Any]) -> None:
        self.values: list[str] | None = None
        if spec["type"] == "category":
            self.values = spec["values"] + ([""] if spec["nullable"] else [])
            self.size = len(self.values)
            return
        low, high = spec["min"], spec["max"]
        if high - low <= 100:
            self.edges = np.arange(low, high + 2)
        else:
            self.edges = np.append(low, np.linspace(low + 1, high + 1, 33).astype(int))
        self.size = len(self.edges) - 1

    def encode(self, texts: pd.Series) -> np.ndarray:
        if self.values is not None:
            return pd.Index(self.values).get_indexer(texts)
        return np.searchsorted(self.edges, texts.astype(int), side="right") - 1

    def decode(self, codes: np.ndarray) -> np.ndarray:
        if self.values is not None:
            return np.array(self.values)[codes]
        return RANDOM.integers(self.edges[codes], self.edges[codes + 1])


def counts(source: Any, clique: Clique) -> np.ndarray:
    return np.asarray(source.project(clique).datavector())


def measure(data: Any, clique: Clique, sigma: float) -> Any:
    exact = counts(data, clique)
    return mbi.LinearMeasurement(exact + RANDOM.normal(0, sigma, exact.size), clique, sigma)


def choose(scores: dict[Clique, float], epsilon: float, sensitivity: float) -> Clique:
    chances = special.softmax(np.array(list(scores.values())) * epsilon / (2 * sensitivity))
    return list(scores)[RANDOM.choice(len(scores), p=chances)]


def release_compiled_code() -> None:
    """JAX maps each kernel it compiles, and aborts at Linux's usual limit of 65,530 maps.

    Its caches are dropped only when that limit is near, since refilling them takes time.
    """
    maps = Path("/proc/self/maps")
    if maps.exists() and maps.read_text().count("\n") > 52_000:
        print("mbi: dropping compiled code", file=sys.stderr)
        jax.clear_caches()
        gc.collect()


def estimate(data: Any, measured: list[Any], steps: int, start: Any = None) -> Any:
    estimator = mbi.estimation.MirrorDescent()
    return estimator.estimate(data.domain, measured, iters=steps, warm_start=start)


def aim(data: Any, rho: float, cpu_limit: float) -> Any:
    """The synthetic data, or None if a round begins after `cpu_limit` seconds."""
    domain = data.domain
    pairs = [pair for pair in itertools.combinations(domain, 2) if domain.size(pair) <= 10_000]
    singles: list[Clique] = [(name,) for name in domain]
    weights = {c: sum(len(set(c) & set(pair)) for pair in pairs) for c in singles + pairs}
    exact = {clique: counts(data, clique) for clique in weights}

    cost = rho / (16 * len(domain))
    measured = [measure(data, single, math.sqrt(1 / (1.8 * cost))) for single in singles]
    left = rho - 0.9 * cost * len(singles)
    model = estimate(data, measured, 1000)
    while left > 0:
        if time.process_time() > cpu_limit:
            return None
        if left < 2 * cost:
            cost = left
        left -= cost
        release_compiled_code()
        print(f"mbi: {1 - left / rho:.0%} of the budget", file=sys.stderr)
        sigma = math.sqrt(1 / (1.8 * cost))
        floor = math.sqrt(2 / math.pi) * sigma
        cliques = list(model.cliques)
        before = {
            clique: counts(model, clique)
            for clique in weights
            if any(set(clique) <= set(held) for held in cliques)
            or mbi.junction_tree.hypothetical_model_size(domain, [*cliques, clique])
            <= 80 * (1 - left / rho)
        }
        scores = {
            clique: weights[clique] * (np.abs(exact[clique] - guess).sum() - floor * guess.size)
            for clique, guess in before.items()
        }
        chosen = choose(scores, math.sqrt(0.8 * cost), max(weights[c] for c in scores))
        measured.append(measure(data, chosen, sigma))
        model = estimate(data, measured, 1000, model)
        if np.abs(counts(model, chosen) - before[chosen]).sum() <= floor * domain.size(chosen):
            cost *= 4
    return estimate(data, measured, 1000, model).synthetic_data()


def mst(data: Any, rho: float) -> Any:
    names = list(data.domain)
    sigma = math.sqrt(1.5 * len(names) / rho)
    singles = [measure(data, (name,), sigma) for name in names]
    merging = {}
    for name, single in zip(names, singles, strict=True):
        common = np.asarray(single.noisy_measurement) >= 3 * sigma
        if not common.all():
            merging[name] = np.where(common, np.cumsum(common) - 1, common.sum())
    measured = [single.compress(merging, data.domain) for single in singles]
    data = data.compress(merging)

    independent = estimate(data, measured, 2500)
    errors: dict[Clique, float] = {
        pair: np.abs(counts(data, pair) - counts(independent, pair)).sum()
        for pair in itertools.combinations(names, 2)
    }
    links = len(names) - 1
    parts = nx.utils.UnionFind(names)
    for _ in range(links):
        joining = {pair: e for pair, e in errors.items() if parts[pair[0]] != parts[pair[1]]}
        pair = choose(joining, math.sqrt(8 * rho / 3 / links), 1)
        parts.union(*pair)
        measured.append(measure(data, pair, math.sqrt(1.5 * links / rho)))
    return estimate(data, measured, 10_000).synthetic_data().decompress(merging)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("method", choices=["aim", "mst"])
    for name in ("data", "schema", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--epsilon", type=float, default=1)
    parser.add_argument("--delta", type=float, default=1e-6)
    parser.add_argument("--cpu-limit", type=float, default=math.inf, help="stop AIM, unwritten")
    given = parser.parse_args()

    table = pd.read_csv(given.data, dtype=str, keep_default_na=False)
    coders = {spec["name"]: Coder(spec) for spec in json.loads(given.schema.read_text())["columns"]}
    data = mbi.Dataset(
        {name: coder.encode(table[name]) for name, coder in coders.items()},
        mbi.Domain.fromdict({name: coder.size for name, coder in coders.items()}),
    )
    rho = rho_of(given.epsilon, given.delta)
    synthetic = aim(data, rho, given.cpu_limit) if given.method == "aim" else mst(data, rho)
    if synthetic is None:
        return
    codes = synthetic.to_dict()
    columns = {name: coder.decode(codes[name].astype(int)) for name, coder in coders.items()}
    pd.DataFrame(columns).to_csv(given.out, index=False)


if __name__ == "__main__":
    main()
