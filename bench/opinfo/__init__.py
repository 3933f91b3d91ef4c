"""The judge on PyTorch's own test samples."""
