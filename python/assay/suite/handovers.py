"""Notes where a tensor's memory leaves PyTorch's operators, and what a backward pass starts at."""

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from assay.checking.tape import tensors_in
from assay.suite.current import unrecorded
from assay.suite.recorder import Recorder, is_followed
from assay.suite.replacing import Replacements


class Handovers:
    def __init__(self, recorder: Recorder, patches: Replacements) -> None:
        self.recorder, self.patches = recorder, patches
        self.follows_the_compiler = False
        history = recorder.history
        notes: dict[str, Callable[[Tensor], object]] = {
            "data_ptr": history.hand_over,
            "__dlpack__": history.hand_over,
            "numpy": history.take,
            "tolist": history.take_list,
        }
        for name, note in notes.items():
            patches.set(Tensor, name, self.noting(getattr(Tensor, name), note))
        patches.wrap(torch.autograd, "_engine_run_backward", self.backward)
        patches.wrap(torch, "compile", self.compile)
        patches.wrap(torch.jit, "trace", self.trace)
        self.follow_the_compiler()

    def noting(self, method: Any, note: Callable[[Tensor], object]) -> Any:
        recorder = self.recorder

        @functools.wraps(method)
        def noted(x: Tensor, /, *arguments: Any, **keywords: Any) -> Any:
            if not torch.compiler.is_compiling() and recorder.is_on() and is_followed(x):
                with recorder.paused():
                    note(x)
            return method(x, *arguments, **keywords)

        return noted

    def backward(self, run: Any, roots: Any, cotangents: Any, *rest: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        if self.recorder.is_on():
            with self.recorder.paused():
                for x in filter(is_followed, tensors_in(cotangents)):
                    self.recorder.history.read(x).is_cotangent = True
        return run(roots, cotangents, *rest, **keywords)

    def trace(self, original: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """It cannot check its graph under any mode."""
        with unrecorded():
            return original(*arguments, **keywords)

    def compile(self, original: Any, /, *arguments: Any, **keywords: Any) -> Any:
        compiled = original(*arguments, **keywords)
        importlib.import_module("torch._inductor.output_code")
        self.follow_the_compiler()
        return compiled

    def follow_the_compiler(self) -> None:
        """Its code is a kernel like any other. It must not compile the recorder."""
        code = sys.modules.get("torch._inductor.output_code")
        if code is None or self.follows_the_compiler:
            return
        self.follows_the_compiler = True
        self.patches.wrap(code.CompiledFxGraph, "__call__", self.run_compiled)
        skipping = torch.compiler.disable(Recorder.__torch_dispatch__)
        self.patches.set(Recorder, "__torch_dispatch__", skipping)

    def run_compiled(self, run: Any, graph: Any, inputs: Any) -> Any:
        if not self.recorder.is_on():
            return run(graph, inputs)
        with self.recorder.paused():
            call = functools.partial(run, graph, inputs)
            return self.recorder.run_opaque(call, list(tensors_in(inputs)))
