"""The clean-row network in PyTorch with Opacus, from file to file, for diffusion.py to time.

It does less than Understudy: its bins and shares are exact, and its noise is not secure.
usage: diffusion_peer.py TABLE.csv SHAPE.json MODE OUT.csv, with the label as the last column.
"""

import json
import sys
import time
from typing import Any

import numpy as np
import pandas as pd
import torch
from opacus import PrivacyEngine
from opacus.accountants.utils import get_noise_multiplier
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset


def binned(column: "pd.Series[Any]", bins: int) -> Any:
    if pd.api.types.is_numeric_dtype(column):
        edges = np.quantile(column, np.linspace(0, 1, bins + 1)[1:-1])
        return np.searchsorted(edges, column)
    return np.minimum(pd.Index(column.value_counts().index).get_indexer(pd.Index(column)), bins - 1)


class Columns:
    """Softmax and its kin for columns that lie side by side, by matrix products."""

    def __init__(self, sizes: list[int]) -> None:
        self.sizes = sizes
        self.starts = torch.tensor([0, *np.cumsum(sizes)[:-1]])
        self.member = torch.block_diag(*(torch.ones(size, 1) for size in sizes))
        self.running = torch.block_diag(*(torch.ones(size, size).triu() for size in sizes))

    def one_hot(self, bins: Tensor) -> Tensor:
        return torch.zeros(len(bins), sum(self.sizes)).scatter_(1, bins + self.starts, 1.0)

    def normalised(self, weights: Tensor) -> Tensor:
        return (weights / (weights @ self.member @ self.member.T)).clamp_min(1e-18)

    def pick(self, chances: Tensor) -> Tensor:
        marks = torch.rand(len(chances), len(self.sizes)) @ self.member.T * (1 - 1e-5)
        return ((chances @ self.running < marks).float() @ self.member).long()


class Loss(nn.Module):
    def __init__(self, columns: Columns) -> None:
        super().__init__()
        self.columns = columns
        self.reduction = "mean"

    def forward(self, outputs: Tensor, target: tuple[Tensor, Tensor]) -> Tensor:
        beliefs, clean = target
        totals = (beliefs * outputs.exp()) @ self.columns.member
        each = totals.log().sum(1) - (outputs * clean).sum(1)
        return each.mean() if self.reduction == "mean" else each


def train(bins: Tensor, shares: Tensor, columns: Columns, shape: Any, mode: str) -> Any:
    widths = [len(shares)] + [shape["width"]] * shape["layers"]
    layers: list[nn.Module] = []
    for inputs, outputs in zip(widths, widths[1:], strict=False):
        layers += [nn.Linear(inputs, outputs), nn.ReLU()]
    last = nn.Linear(widths[-1], len(shares))
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    network = nn.Sequential(*layers, last)
    loss = Loss(columns)
    rate, steps = shape["rate"], shape["steps"]
    private: Any = PrivacyEngine().make_private(
        module=network,
        optimizer=torch.optim.SGD(network.parameters(), lr=shape["learning_rate"]),
        criterion=loss,
        data_loader=DataLoader(TensorDataset(bins), batch_size=round(rate * len(bins))),
        noise_multiplier=get_noise_multiplier(
            target_epsilon=shape["epsilon"], target_delta=1e-6, sample_rate=rate, steps=steps
        ),
        max_grad_norm=shape["clip"],
        grad_sample_mode=mode,
    )
    module, optimiser = private[:2]
    criterion = private[2] if mode == "ghost" else loss
    for _ in range(steps):
        # Poisson sampling on the tensor is much faster than Opacus's loader.
        clean = columns.one_hot(bins[torch.rand(len(bins)) < rate])
        root = 4 * torch.rand(len(clean), 1)
        seen = root * (root * clean + torch.randn_like(clean))
        seen[:, -columns.sizes[-1] :] = 40 * clean[:, -columns.sizes[-1] :]
        beliefs = columns.normalised(shares * seen.exp())
        optimiser.zero_grad()
        criterion(module(2 * (beliefs - shares)), (beliefs, clean)).backward()
        optimiser.step()
    module.eval()
    return module


@torch.no_grad()
def sample(network: Any, count: int, shares: Tensor, columns: Columns, steps: int) -> Tensor:
    beliefs = shares.repeat(count, 1)
    classes = columns.sizes[-1]
    labels = torch.multinomial(shares[-classes:], count, replacement=True)
    beliefs[:, -classes:] = torch.eye(classes)[labels]
    signal = 0.0
    for step in range(1, steps + 1):
        bins = columns.pick(columns.normalised(beliefs * network(2 * (beliefs - shares)).exp()))
        if step < steps:
            gain = (0.5 + 4.5 * step / (steps - 1)) ** 2 - signal
            signal += gain
            seen = gain * columns.one_hot(bins) + gain**0.5 * torch.randn_like(beliefs)
            beliefs = columns.normalised(beliefs * seen.exp())
    return bins


def main() -> None:
    source, shape_text, mode, out = sys.argv[1:]
    shape = json.loads(shape_text)
    torch.set_flush_denormal(True)
    start, cpu_start = time.perf_counter(), time.process_time()
    table = pd.read_csv(source, keep_default_na=False)
    codes = [binned(table[name], size) for name, size in zip(table, shape["bins"], strict=True)]
    bins = torch.tensor(np.column_stack(codes))
    columns = Columns(shape["bins"])
    shares = columns.one_hot(bins).mean(0).clamp_min(1e-9)
    network = train(bins, shares, columns, shape, mode)
    runs = [len(part) for part in bins.split(2048)]
    drawn = torch.cat([sample(network, n, shares, columns, shape["sampling_steps"]) for n in runs])
    cells = {}
    for index, name in enumerate(table):
        order = np.argsort(codes[index])
        place = np.searchsorted(codes[index][order], drawn[:, index].numpy() + np.array([[0], [1]]))
        row = np.random.uniform(place[0], place[1]).astype(int).clip(0, len(order) - 1)
        cells[name] = table[name].to_numpy()[order[row]]
    pd.DataFrame(cells).to_csv(out, index=False)
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    print(json.dumps({"seconds": seconds, "cpu_seconds": cpu_seconds}))


if __name__ == "__main__":
    main()
