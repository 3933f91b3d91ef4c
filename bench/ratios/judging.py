"""What it costs to judge one large step."""

from collections.abc import Iterator

from ratios.growth import judged
from ratios.processes import Cost
from ratios.row import Row


def matmul(rows: int) -> Cost:
    return judged(f"a: f32[{rows},512]", "b: f32[512,512]", "y = matmul(a, b)")


def exp(elements: int) -> Cost:
    return judged(f"x: f32[{elements}]", "y = exp(x)")


def rows() -> Iterator[Row]:
    for what, job, size, limit in (
        ("a 512 by 512 `matmul`", matmul, 512, 1000),
        ("`exp` on 2^24 elements", exp, 2**24, 2000),
    ):
        large, small = job(size), job(size // 10)
        megabytes = large.mebibytes * 2**20 / 1e6
        yield Row(
            f"Memory of {what}",
            f"{megabytes:.0f} MB",
            f"{limit} MB",
            megabytes / limit,
            "at most",
            1,
        )
        ours, beside = f"{large.cpu_seconds:.2f} s", f"a tenth: {small.cpu_seconds:.2f} s"
        yield Row(
            f"CPU time of {what}",
            ours,
            beside,
            large.cpu_seconds / small.cpu_seconds,
            "at most",
            12,
        )
