"""Runs Triton kernels as they would be compiled, and watches their memory in the interpreter."""
