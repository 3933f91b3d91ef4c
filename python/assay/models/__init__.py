"""Turns an ONNX model into small programs, for `assay run model.onnx`."""
