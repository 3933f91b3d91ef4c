"""Builds many of Inductor's C++ kernels in one run of the C++ compiler.

A run takes half a second before it reaches any kernel, and a small kernel takes a twentieth of
that. The kernels' text and the compiler's flags stay Inductor's own.
"""

import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from torch._inductor.async_compile import AsyncCompile
from torch._inductor.codecache import CppPythonBindingsCodeCache

# Inductor's templates define other names too, which could clash.
PLAIN = re.compile(r'\s*(#include <\S+cpp_prefix.h>)\s*extern "C"\s+void\s+kernel(\(.*)', re.DOTALL)
BLAMED = re.compile(r"^kernel_(\d+):\d+:\d+:\s+(?:error|required from here)", re.MULTILINE)


class Unbuilt(BaseException):
    """Leaves a call that needs a kernel. It is no error, so no handler of errors may take it."""


class Kernel:
    def __init__(self, workshop: "Workshop", types: Sequence[str], source: str) -> None:
        self.workshop, self.types, self.source = workshop, types, source
        self.run: Callable[..., None] | None = None
        self.error: Exception | None = None

    def __call__(self, *arguments: Any) -> None:
        if self in self.workshop.waiting:
            if self.workshop.is_collecting:
                raise Unbuilt
            self.workshop.build()
        if self.error is not None:
            raise self.error.with_traceback(None)
        if self.run is None:
            try:
                self.run = CppPythonBindingsCodeCache.load_pybinding(self.types, self.source)
            except Exception as error:
                self.error = error
                raise
        self.run(*arguments)


def joined(kernels: Sequence[Kernel]) -> str:
    """One entry point, which takes a kernel's number and the address of its arguments."""
    parts, cases = [], []
    for i, kernel in enumerate(kernels):
        parts.append(
            PLAIN.sub(rf'\1\n#line 1 "kernel_{i}"\nextern "C" void kernel_{i}\2', kernel.source)
        )
        arguments = ", ".join(f"({type})words[{k}]" for k, type in enumerate(kernel.types))
        cases.append(f"case {i}: return kernel_{i}({arguments});\n")
    return (
        "\n".join(parts) + '\n#line 1 "entry"\n'
        'extern "C" void kernel(int64_t which, int64_t address) {\n'
        f"auto words = (const int64_t*)address;\nswitch (which) {{\n{''.join(cases)}}}\n}}\n"
    )


def caller(entry: Callable[[int, int], None], which: int) -> Callable[..., None]:
    def run(*arguments: Any) -> None:
        words = array("q", [x if isinstance(x, int) else x.data_ptr() for x in arguments])
        entry(which, words.buffer_info()[0])

    return run


def build_together(kernels: Sequence[Kernel]) -> None:
    """One that is left over is built by Inductor's own call, and so gives Inductor's own error."""
    if len(kernels) < 2:
        return
    try:
        entry = CppPythonBindingsCodeCache.load_pybinding(["int64_t"] * 2, joined(kernels))
    except Exception as error:
        blamed = set(map(int, BLAMED.findall(str(error))))
        if blamed:
            return build_together([each for i, each in enumerate(kernels) if i not in blamed])
        build_together(kernels[: len(kernels) // 2])
        return build_together(kernels[len(kernels) // 2 :])
    for i, kernel in enumerate(kernels):
        kernel.run = caller(entry, i)


class Workshop:
    """From its creation on, a kernel waits until one is called. Then all that wait are built."""

    def __init__(self) -> None:
        self.kernels: dict[str, Kernel] = {}
        self.waiting: list[Kernel] = []
        self.is_collecting = False
        AsyncCompile.cpp_pybinding = self.order

    def order(self, types: Sequence[str], source: str) -> Kernel:
        if source not in self.kernels:
            self.kernels[source] = Kernel(self, types, source)
            if PLAIN.match(source) and all(each.endswith(("*", "int64_t")) for each in types):
                self.waiting.append(self.kernels[source])
        return self.kernels[source]

    def build(self) -> None:
        kernels, self.waiting = self.waiting, []
        build_together(kernels)

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Inside, calling a kernel that waits raises Unbuilt. At the end they are all built."""
        self.is_collecting = True
        try:
            yield
        finally:
            self.is_collecting = False
        self.build()

    def forget(self) -> None:
        self.kernels.clear()
