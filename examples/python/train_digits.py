"""Trains examples/data/digits.onnx: train_digits.py. It needs PyTorch and the onnx package.

The model sees the first 1,500 digits. The examples classify the others.
"""

from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

DATA = Path(__file__).resolve().parents[1] / "data"
TRAINING_ROWS = 1500
STEPS, BATCH = 1500, 64


def softened(ink: torch.Tensor) -> torch.Tensor:
    """Blurs and fades each digit a little, as enlarging it and shrinking it again does."""
    blur, strength = torch.rand(2, len(ink), 1, 1, 1)
    blurred = torch.lerp(ink, functional.avg_pool2d(ink, 3, 1, 1), blur / 2)
    return torch.mul(blurred, 1 - strength / 4)


def main() -> None:
    torch.manual_seed(0)
    digits = np.load(DATA / "digits.npz")
    ink = torch.from_numpy(digits["images"]).float()[:, None] / 16
    labels = torch.from_numpy(digits["labels"])
    model = nn.Sequential(
        nn.Conv2d(1, 16, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Dropout(0.4),
        nn.Linear(32 * 4 * 4, 10),
    )
    optimizer = torch.optim.AdamW(model.parameters(), 3e-3)
    for rows in torch.randint(TRAINING_ROWS, (STEPS, BATCH)):
        optimizer.zero_grad()
        torch.autograd.backward(functional.cross_entropy(model(softened(ink[rows])), labels[rows]))
        optimizer.step()

    right = model.eval()(ink[TRAINING_ROWS:]).argmax(1) == labels[TRAINING_ROWS:]
    print(f"{right.sum()} of {len(right)} unseen digits are right")
    torch.onnx.export(
        model,
        (ink[:2],),
        DATA / "digits.onnx",
        input_names=["ink"],
        output_names=["logits"],
        dynamic_axes={"ink": {0: "batch"}, "logits": {0: "batch"}},
        dynamo=False,
    )


if __name__ == "__main__":
    main()
