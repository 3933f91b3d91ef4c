"""Writes cnn.onnx and transformer.onnx into the working folder. It needs torch and onnx."""

import torch
from torch import nn

torch.manual_seed(0)
cnn = nn.Sequential(
    nn.Conv2d(3, 8, 3, padding=1),
    nn.GroupNorm(2, 8),
    nn.ReLU(),
    nn.MaxPool2d(2),
    nn.Conv2d(8, 16, 3, stride=2),
    nn.SiLU(),
    nn.AdaptiveAvgPool2d(1),
    nn.Flatten(),
    nn.Linear(16, 10),
    nn.Softmax(1),
)
transformer = nn.Sequential(
    nn.Embedding(50, 32),
    nn.TransformerEncoderLayer(32, 4, 64, dropout=0, activation="gelu", batch_first=True),
    nn.Linear(32, 50),
)
for name, model, x in [
    ("cnn", cnn, torch.randn(2, 3, 32, 32)),
    ("transformer", transformer, torch.randint(50, (2, 16))),
]:
    torch.onnx.export(model.eval(), (x,), f"{name}.onnx", input_names=["x"], dynamo=False)
