"""fedmeme's models in PyTorch.

model = load("global.safetensors")
logits = model.network(model.prepare(pixels))

For a model of a table, and in regression:

values = model.rescale(model.network(model.prepare(model.encode(frame))))
"""

import json
import math
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from torch import Tensor, nn

Layers = list[str | dict[str, Any]]


class Residual(nn.Module):
    def __init__(self, body: nn.Sequential, shortcut: nn.Sequential) -> None:
        super().__init__()
        self.body = body
        self.shortcut = shortcut

    def forward(self, x: Tensor) -> Tensor:
        return self.body(x) + self.shortcut(x)


def _layer(options: dict[str, Any], shape: tuple[int, ...], classes: int) -> nn.Module:
    get, channels = options.get, shape[0]
    makers = {
        "dense": lambda: nn.Linear(channels, get("out", classes), get("bias", True)),
        "conv": lambda: nn.Conv2d(
            channels,
            get("out"),
            get("kernel"),
            get("stride", 1),
            get("pad", 0),
            bias=get("bias", True),
        ),
        "maxpool": lambda: nn.MaxPool2d(get("size", 2)),
        "avgpool": lambda: nn.AvgPool2d(get("size", 2)),
        "global_avgpool": lambda: nn.AdaptiveAvgPool2d(1),
        "relu": nn.ReLU,
        "tanh": nn.Tanh,
        "flatten": nn.Flatten,
        "dropout": lambda: nn.Dropout(get("p", 0.5)),
        "batchnorm": lambda: (nn.BatchNorm1d if len(shape) == 1 else nn.BatchNorm2d)(channels),
        "groupnorm": lambda: nn.GroupNorm(get("groups"), channels),
        "residual": lambda: Residual(
            build(options["body"], shape, classes), build(get("shortcut", []), shape, classes)
        ),
    }
    return makers[options["kind"]]()


def build(layers: Layers, shape: tuple[int, ...], classes: int) -> nn.Sequential:
    """The network that `layers` describe, for rows of `shape`, with new weights."""
    modules = []
    for layer in layers:
        module = _layer({"kind": layer} if isinstance(layer, str) else layer, shape, classes)
        with torch.no_grad():
            shape = tuple(module.eval()(torch.zeros(2, *shape)).shape[1:])
        modules.append(module)
    return nn.Sequential(*modules).train()


def _category(cell: Any) -> str:
    """The name that fedmeme gives it."""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    name = unicodedata.normalize("NFC", str(cell)).replace("\xa0", " ").strip()
    return name.lower() if name.lower() in ("true", "false") else name


def _encode(column: dict[str, Any], cells: Iterable[Any]) -> Tensor:
    if "categories" in column:
        names = map(_category, cells)
        return torch.tensor([[name == known for known in column["categories"]] for name in names])

    values = torch.tensor([[math.nan if cell is None else float(cell)] for cell in cells])
    return ((values.double() - column["mean"]) / column["std"]).nan_to_num(0)


@dataclass
class Model:
    network: nn.Sequential
    shape: tuple[int, ...]
    classes: list[str]
    preprocessing: dict[str, Any]

    def encode(self, table: Mapping[str, Iterable[Any]]) -> Tensor:
        """From cells by column, as in a dict or a DataFrame, to rows for `prepare`.

        What is missing is None or NaN.
        """
        columns = self.preprocessing["columns"]
        return torch.cat([_encode(column, table[column["name"]]).float() for column in columns], 1)

    def rescale(self, outputs: Tensor) -> Tensor:
        """In regression: from the network's outputs to values in the label's own units."""
        target = self.preprocessing["target"]
        return outputs[:, 0] * target["std"] + target["mean"]

    def prepare(self, rows: Tensor) -> Tensor:
        """From rows as they are stored, such as pixels of 0 to 255, to the network's input.

        A table's rows come from `encode`, also if the table was an array of floats: its columns
        are then called "1", "2" and so on.
        """
        how = self.preprocessing
        return (rows.reshape(-1, *self.shape).float() / how["divide"] - how["mean"]) / how["std"]


def load(path: str) -> Model:
    """A file from `fedmeme export`, ready to predict."""
    with safe_open(path, "pt") as file:
        notes = file.metadata()

    shape = tuple(int(size) for size in notes["input"].split("x"))
    classes = json.loads(notes["classes"])
    network = build(json.loads(notes["layers"]), shape, max(len(classes), 1))
    network.load_state_dict(load_file(path))
    return Model(network.eval(), shape, classes, json.loads(notes["preprocessing"]))
