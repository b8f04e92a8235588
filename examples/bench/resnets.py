"""The models of the photo jobs: torchvision's ResNets without their last layer.

Their weights are random, which takes the same time as trained ones and needs no download.
"""

from pathlib import Path

import numpy as np
import torch
import torchvision
from torch import nn
from torch.fx.experimental.optimization import fuse

from .columns import Array


def make(name: str, images: Array, folder: Path, dtype: str) -> Array:
    """Saves NAME.onnx and NAME.pt, and returns the embeddings of `images`, computed in float32."""
    torch.manual_seed(0)
    model = getattr(torchvision.models, name)(zero_init_residual=True)
    model.fc = nn.Identity()
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            # As after training, small branches and real statistics keep the numbers near 1.
            layer.weight.data.clamp_(min=0.2)
            layer.momentum = 1.0
    with torch.no_grad():
        sample = torch.from_numpy(images)
        model.train()(sample)
        model = fuse(model.eval())
        embeddings = model(sample)
    model.to(getattr(torch, dtype))
    torch.save(model, folder / f"{name}.pt")
    torch.onnx.export(
        model,
        (sample[:1].to(getattr(torch, dtype)),),
        folder / f"{name}.onnx",
        input_names=["image"],
        output_names=["embedding"],
        dynamic_axes={"image": {0: "batch"}, "embedding": {0: "batch"}},
        dynamo=False,
    )
    return np.asarray(embeddings.numpy().astype(dtype))
