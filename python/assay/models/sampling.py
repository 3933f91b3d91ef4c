"""Resize and GridSample, as assay's operators."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from assay.models.node import Node, Translation
from assay.models.terms import Term, cast, known, only_if, step

HALF = Fraction(1, 2)


@dataclass
class Stretch:
    """One axis of a Resize. Place i of the result lies at `slope`·i + `offset` in the input."""

    axis: int
    size: int
    new_size: int
    scale: Fraction
    slope: Fraction = Fraction(0)
    offset: Fraction = Fraction(0)

    def place(self, rule: str, start: Fraction, end: Fraction) -> None:
        # The specification's "length_resized" is the size before it is rounded.
        last, new_last = self.size - 1, self.size * self.scale - 1
        self.slope = 1 / self.scale
        if rule in ("align_corners", "tf_crop_and_resize"):
            self.slope = (end - start) * last / new_last if new_last > 0 else Fraction(0)
            is_centred = rule != "align_corners" and new_last <= 0
            self.offset = ((start + end) / 2 if is_centred else start) * last
        elif rule == "tf_half_pixel_for_nn":
            self.offset = self.slope / 2
        elif rule != "asymmetric" and (rule != "pytorch_half_pixel" or self.new_size > 1):
            self.offset = self.slope / 2 - HALF
        if rule == "half_pixel_symmetric":
            self.offset += (self.size - self.new_size / self.scale) / 2

    def coordinates(self) -> list[Fraction]:
        return [self.slope * i + self.offset for i in range(self.new_size)]

    def along(self, values: Any, rank: int) -> Any:
        return np.reshape(values, [-1] + [1] * (rank - 1 - self.axis))


def is_old(n: Node) -> bool:
    return bool(n.proto.op_type == "Upsample" or n.opset < 11)


def rule_of(n: Node) -> str:
    return "asymmetric" if is_old(n) else n.get("coordinate_transformation_mode", "half_pixel")


def stretches_of(n: Node) -> list[Stretch]:
    axes = [axis % n.rank for axis in n.get("axes", range(n.rank))]
    sizes = [n.shape()[axis] for axis in axes]
    if given := n.get("scales", [], 1 if is_old(n) else 2):
        scales = list(map(Fraction, given))
        # Scales are f32, and so is their product with a size: 10 times 0.7 is 7.
        new = [int(np.float32(a) * np.float32(b)) for a, b in zip(sizes, given, strict=True)]
    else:
        new = n.get("", None, 3)
        scales = [Fraction(b, a) for a, b in zip(sizes, new, strict=True)]
        if (policy := n.get("keep_aspect_ratio_policy", "stretch")) != "stretch":
            scales = [(min if policy == "not_larger" else max)(scales)] * len(axes)
            new = [math.floor(size * scales[0] + HALF) for size in sizes]
    stretches = [Stretch(*each) for each in zip(axes, sizes, new, scales, strict=True)]
    box = n.value(1) if rule_of(n) == "tf_crop_and_resize" else np.repeat([0, 1], len(axes))
    for stretch, (start, end) in zip(stretches, np.reshape(box, (2, -1)).T.tolist(), strict=True):
        has_corners = rule_of(n) in ("align_corners", "tf_crop_and_resize")
        if has_corners and n.reads("whole sizes"):
            stretch.scale = Fraction(stretch.new_size, stretch.size)
        stretch.place(rule_of(n), Fraction(start), Fraction(end))
    return [s for s in stretches if s.new_size != s.size or s.slope != 1 or s.offset]


def nearest(n: Node, x: Any, s: Stretch) -> Term:
    mode = "floor" if is_old(n) else n.get("nearest_mode", "round_prefer_floor")
    only_if(not is_old(n) or s.scale >= 1, "the nearest element of a smaller size before opset 11")
    shift = {"round_prefer_floor": -HALF, "round_prefer_ceil": HALF}.get(mode, 0)
    whole = math.ceil if mode in ("ceil", "round_prefer_floor") else math.floor
    places = np.array([whole(each + shift) for each in s.coordinates()], np.int64)
    is_rounded = Fraction(float(np.float32(s.scale))) != s.scale or rule_of(n) != "asymmetric"
    if is_rounded and n.reads("coordinates in f32"):
        # A coordinate within rounding of a jump may fall on either side.
        rough = np.array([float(each + shift) for each in s.coordinates()])
        is_exact = (s.slope.denominator * s.offset.denominator).bit_count() == 1
        is_near = abs(rough - np.rint(rough)) <= 2.0**-21 * (abs(rough) + 1)
        n.open[0] = n.open.get(0, False) | s.along(is_near & (not is_exact), n.rank)
    return step("index_select", x, s.axis, known(places.clip(0, s.size - 1)))


def cubic(distance: Term, a: float, is_near: bool) -> Term:
    """Keys' kernel, by Horner's rule."""
    first, *others = (a + 2, -(a + 3), 0, 1) if is_near else (a, -5 * a, 8 * a, -4 * a)
    y = step("mul", distance, first)
    for c in others[:-1]:
        y = step("mul", distance, step("add", y, c))
    return step("add", y, others[-1])


def weight_at(n: Node, distance: Term, rough: Any) -> Term:
    """`rough` is the distance as a number, which picks the kernel's piece."""
    if n.get("mode") == "linear":
        return step("relu", step("add", step("neg", distance), 1))
    near, far = (cubic(distance, n.get("cubic_coeff_a", -0.75), each) for each in (True, False))
    return step("where", known(rough <= 1), near, step("where", known(rough < 2), far, 0.0))


def filtered(n: Node, x: Any, s: Stretch, dtype: Any) -> Term:
    """The weights are steps too, so that they carry the rounding of the coordinates."""
    floors = s.along([math.floor(each) for each in s.coordinates()], n.rank)
    rough = s.along([float(each) for each in s.coordinates()], n.rank)
    stretched = known(s.along(np.arange(s.new_size) * float(s.slope), n.rank))
    parts = cast(stretched, np.float32), cast(known([float(s.offset)]), np.float32)
    coordinates = cast(step("add", *parts), dtype)
    # Antialiasing stretches the kernel where it makes the axis shorter.
    narrowing = min(float(s.scale), 1.0) if n.get("antialias", 0) else 1.0
    reach = math.ceil((1 if n.get("mode") == "linear" else 2) / narrowing)
    terms, weights = [], []
    for tap in range(1 - reach, 1 + reach):
        distance = step("abs", step("sub", coordinates, known(floors + tap, dtype)))
        weight = weight_at(
            n, step("mul", distance, narrowing), abs(rough - floors - tap) * narrowing
        )
        sources = (floors + tap).clip(0, s.size - 1)
        if n.get("exclude_outside", 0):
            weight = step("mul", weight, known(sources == floors + tap, dtype))
        weights.append(weight)
        picked = step("index_select", x, s.axis, known(sources.reshape(-1), np.int64))
        terms.append(step("mul", picked, weight))
    total, shares = (reduce(lambda a, b: step("add", a, b), each) for each in (terms, weights))
    return step("div", total, shares) if n.get("exclude_outside", 0) or narrowing < 1 else total


def as_interpolate(n: Node, stretches: list[Stretch]) -> Term | None:
    """Where PyTorch's `interpolate` has these coordinates and this filter."""
    smooths, is_linear = bool(n.get("antialias", 0)), n.get("mode") == "linear"
    sizes = n.shape()
    for s in stretches:
        sizes[s.axis] = s.new_size
    fits = (
        (n.rank == 4 or (is_linear and not smooths and n.rank in (3, 5)))
        and all(s.axis >= 2 and s.new_size == s.size * s.scale for s in stretches)
        and (rule_of(n) == "half_pixel" or (rule_of(n) == "align_corners" and not smooths))
        and smooths == bool(n.get("exclude_outside", 0))
        and (is_linear or n.get("cubic_coeff_a", -0.75) == (-0.5 if smooths else -0.75))
    )
    if not fits:
        return None
    name = ("linear", "bilinear", "trilinear")[n.rank - 3] if is_linear else "bicubic"
    options = {"align_corners": rule_of(n) == "align_corners", "antialias": smooths}
    return step("interpolate", n[0], size=sizes[2:], mode=name, **options)


def resize(n: Node) -> Any:
    stretches, y = stretches_of(n), n[0]
    if n.get("mode", "nearest") == "nearest":
        y = reduce(lambda x, s: nearest(n, x, s), stretches, y)
    elif plain := n.is_float and as_interpolate(n, stretches):
        return plain
    else:
        only_if(n.is_float, "a Resize that blends integers")
        dtype = np.promote_types(n.dtype, np.float32)
        y = cast(reduce(lambda x, s: filtered(n, x, s, dtype), stretches, cast(y, dtype)), n.dtype)
    for s in stretches * (rule_of(n) == "tf_crop_and_resize"):
        is_inside = s.along([0 <= each <= s.size - 1 for each in s.coordinates()], n.rank)
        y = step("where", known(is_inside), y, n.constant([n.get("extrapolation_value", 0.0)]))
    return y


def grid_sample(n: Node) -> Term:
    mode = n.get("mode", "linear")
    name = {"linear": "bilinear", "cubic": "bicubic"}.get(mode, mode)
    return step(
        "grid_sample",
        n[0],
        n[1],
        name,
        n.get("padding_mode", "zeros"),
        bool(n.get("align_corners", 0)),
    )


SAMPLING: dict[str, Translation] = {"Resize": resize, "Upsample": resize, "GridSample": grid_sample}
