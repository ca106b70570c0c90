"""The timed workloads in PyTorch, written to be fast.

The data is normalised beforehand and stays in tensors, each node's rows lie together, modules and
their memory are reused, the optimiser is the fused one, and no metric is computed in training.
"""

import gzip
import os
import time
from pathlib import Path

import torch
from fedmeme_torch import build
from torch import Tensor, nn
from torch.nn import functional

from .workloads import CLASSES, SHAPE, Experiment, layers_of

Rows = tuple[Tensor, Tensor]
Learner = tuple[nn.Module, torch.optim.Optimizer]

JUDGING_BATCH = 256


def read_rows(part: str, count: int) -> Rows:
    folder = Path(os.environ.get("FEDMEME_DATA", "/usr/share/datasets")) / "fashion-mnist"

    def values(kind: str, rank: int) -> Tensor:
        with gzip.open(folder / f"{part}-{kind}-idx{rank}-ubyte.gz") as file:
            return torch.frombuffer(bytearray(file.read()), dtype=torch.uint8, offset=4 + 4 * rank)

    images = values("images", 3).reshape(-1, *SHAPE)[:count]
    return images / 127.5 - 1, values("labels", 1)[:count].long()


def mutual_loss(first: Tensor, second: Tensor, labels: Tensor) -> Tensor:
    """Both of FML's losses at alpha = beta = 0.5, as cross-entropies with mixed targets."""
    truth = functional.one_hot(labels, CLASSES)
    return sum(
        functional.cross_entropy(student, (truth + teacher.detach().softmax(1)) / 2)
        for student, teacher in ((first, second), (second, first))
    )


def train(learners: list[Learner], rows: Rows, batch: int) -> None:
    order = torch.randperm(len(rows[1]))
    for network, _ in learners:
        network.train()

    for x, y in zip(rows[0][order].split(batch), rows[1][order].split(batch), strict=True):
        first, *rest = (network(x) for network, _ in learners)
        loss = mutual_loss(first, rest[0], y) if rest else functional.cross_entropy(first, y)
        loss.backward()
        for _, optimizer in learners:
            optimizer.step()
            optimizer.zero_grad()


@torch.inference_mode()
def accuracy(network: nn.Module, rows: Rows) -> float:
    network.eval()
    guesses = torch.cat([network(x).argmax(1) for x in rows[0].split(JUDGING_BATCH)])
    return float((guesses == rows[1]).float().mean())


def floats_of(network: nn.Module) -> list[Tensor]:
    return [tensor for tensor in network.state_dict().values() if tensor.is_floating_point()]


def run(experiment: Experiment, layout: torch.memory_format) -> tuple[float, float]:
    """The seconds that the rounds take, and the last global accuracy. Shares must be equal."""
    torch.manual_seed(1)
    data, nodes = experiment["data"], experiment["nodes"]
    options = {k: v for k, v in experiment["train"]["optimizer"].items() if k != "kind"}

    def new_network() -> nn.Module:
        return build(layers_of(experiment), SHAPE, CLASSES).to(memory_format=layout)

    def learner(network: nn.Module) -> Learner:
        rate = experiment["lr"]["base"]
        return network, torch.optim.SGD(network.parameters(), rate, fused=True, **options)

    test = read_rows("t10k", data["test_limit"])
    x, y = (column.chunk(nodes) for column in read_rows("train", data["limit"]))
    kept = len(y[0]) - int(len(y[0]) * data["holdout"])
    private = [[learner(new_network())] if experiment["algorithm"] == "fml" else [] for _ in y]

    meme = new_network()
    current = floats_of(meme)
    model = [tensor.clone() for tensor in current]
    learner(meme)  # The first optimiser imports much, which is not the rounds' doing.

    score, began = 0.0, time.perf_counter()
    for number in range(1, experiment["rounds"] + 1):
        drawn = torch.randperm(nodes)[: experiment["nodes_per_round"]].tolist()
        mean = [torch.zeros_like(tensor) for tensor in model]
        for node in drawn:
            torch._foreach_copy_(current, model)
            rows = x[node][:kept], y[node][:kept]
            train([learner(meme), *private[node]], rows, experiment["train"]["batch"])
            torch._foreach_add_(mean, current, alpha=1 / len(drawn))
        model = mean

        if number % experiment["eval"]["every"] == 0:
            torch._foreach_copy_(current, model)
            score = accuracy(meme, test)
            for node in drawn:
                for network, _ in private[node]:
                    accuracy(network, (x[node][kept:], y[node][kept:]))
    return time.perf_counter() - began, score


def flops_per_row(experiment: Experiment) -> tuple[float, float]:
    """To judge a row and to train on it, counting dense and conv layers by their definitions."""
    terms: list[int] = []

    def count(module: nn.Module, _: tuple[Tensor], output: Tensor) -> None:
        terms.append(output.numel() * module.weight[0].numel())

    network = build(layers_of(experiment), SHAPE, CLASSES).eval()
    for module in network.modules():
        if isinstance(module, nn.Linear | nn.Conv2d):
            module.register_forward_hook(count)
    network(torch.zeros(1, *SHAPE))

    # The first layer needs no gradient for its input.
    return 2.0 * sum(terms), 2.0 * (3 * sum(terms) - terms[0])
