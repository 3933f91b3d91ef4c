"""One trial of a kernel: all that its calls depend on, and its text in a case file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from assay.kernels.layouts import LAYOUTS
from assay.kernels.values import TIE_MAKERS, family_of
from assay.loading import BadInput

Sizes = Mapping[str, int]
# The name that stands for all cotangents, or in forward mode for all tangents.
COTANGENTS = "cotangents"


def without(mapping: Mapping[str, object], key: str) -> dict:  # type: ignore[type-arg]
    return {name: value for name, value in mapping.items() if name != key}


def sizes_text(sizes: Sizes) -> str:
    return ", ".join(f"{name} = {size}" for name, size in sizes.items())


def parse_sizes(text: str) -> dict[str, int]:
    pairs = [pair.split("=") for pair in text.split(",") if pair.strip()]
    return {name.strip(): int(size) for name, size in pairs}


@dataclass(frozen=True)
class Trial:
    seed: int
    mode: str
    sizes: Sizes
    # By argument. One that is not named stays as it was made.
    values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    layouts: Mapping[str, str] = field(default_factory=dict)
    # The sizes of a call with other values, which comes first.
    earlier: Sizes | None = None
    # Whether another call comes while this one's results are kept.
    later: bool = False

    @property
    def makes_ties(self) -> bool:
        kinds = {kind for kinds in self.values.values() for kind in kinds}
        return bool(kinds & TIE_MAKERS) or "broadcast" in self.layouts.values()

    def text(self, kernel: str) -> str:
        lines = [f"kernel: {kernel}", f"seed: {self.seed}", f"mode: {self.mode}"]
        lines += [f"sizes: {sizes_text(self.sizes)}"] * bool(self.sizes)
        lines += [f"values of {name}: {', '.join(kinds)}" for name, kinds in self.values.items()]
        lines += [f"layout of {name}: {layout}" for name, layout in self.layouts.items()]
        if self.earlier is not None:
            lines.append(f"earlier call: {sizes_text(self.earlier) or 'yes'}")
        return "".join(f"{line}\n" for line in lines + ["later call: yes"] * self.later)

    @classmethod
    def parse(cls, text: str) -> "Trial":
        trial = cls(0, "value", {})
        for number, written in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
            line = " ".join(written.split())
            if line and not line.startswith("#"):
                try:
                    trial = trial.with_line(*(part.strip() for part in line.rpartition(":")[::2]))
                except ValueError as error:
                    raise BadInput(f"line {number} of the trial, {line!r}: {error}") from None
        return trial

    def with_line(self, key: str, value: str) -> "Trial":
        if key == "seed" and int(value) >= 0:
            return replace(self, seed=int(value))
        if key == "mode" and value in ("value", "vjp", "jvp"):
            return replace(self, mode=value)
        if key == "sizes":
            return replace(self, sizes=parse_sizes(value))
        if key == "earlier call":
            return replace(self, earlier={} if value == "yes" else parse_sizes(value))
        if key == "later call":
            return replace(self, later=value == "yes")
        topic, _, name = key.partition(" of ")
        if topic == "layout" and value in LAYOUTS:
            return replace(self, layouts={**self.layouts, name: value})
        if topic == "values":
            kinds = tuple(kind.strip() for kind in value.split(","))
            for kind in kinds:
                family_of(kind)
            return replace(self, values={**self.values, name: kinds})
        if not key.startswith("kernel"):
            raise ValueError("`assay check` writes no such line")
        return self

    def features(self) -> set[str]:
        """What tells one defect from another, the sizes aside."""
        found = {family_of(kind) for kinds in self.values.values() for kind in kinds}
        found |= {"strided cotangent" if name == COTANGENTS else "strided" for name in self.layouts}
        found |= {"history"} if self.earlier is not None or self.later else set()
        return {feature.replace(" ", ".") for feature in found}

    def needs(self, allowed: Mapping[str, Sequence[int]]) -> list[str]:
        """Of a shrunk trial: all in which it is not the plainest."""
        phrases = [
            f"{name} = {size}"
            for name, size in self.sizes.items()
            if name in allowed and size != allowed[name][0]
        ]
        described = [(name, " and ".join(kinds)) for name, kinds in self.values.items()]
        for name, words in [*described, *self.layouts.items()]:
            subject = "the cotangent" if self.mode == "vjp" else "the tangent"
            phrases.append(f"{subject if name == COTANGENTS else name} is {words}")
        if self.earlier is not None:
            other = {name: size for name, size in self.earlier.items() if size != self.sizes[name]}
            phrases.append(f"an earlier call with {sizes_text(other) or 'other values'}")
        return phrases + ["a later call"] * self.later

    def resized(self, name: str, size: int) -> "Trial":
        follows = self.earlier is not None and self.earlier.get(name) == self.sizes[name]
        earlier = {**(self.earlier or {}), name: size} if follows else self.earlier
        return replace(self, sizes={**self.sizes, name: size}, earlier=earlier)

    def simpler(self, allowed: Mapping[str, Sequence[int]]) -> Iterator["Trial"]:
        """The boldest first. Some may equal this one."""
        yield replace(self, values={}, layouts={}, earlier=None, later=False)
        yield replace(self, earlier=None, later=False)
        yield replace(self, layouts={})
        yield replace(self, values={})
        yield replace(
            self,
            mode="value",
            values=without(self.values, COTANGENTS),
            layouts=without(self.layouts, COTANGENTS),
        )
        yield replace(self, earlier=None)
        yield replace(self, later=False)
        if self.earlier is not None:
            yield replace(self, earlier=self.sizes)
        for name in self.layouts:
            yield replace(self, layouts={name: self.layouts[name]})
            yield replace(self, layouts=without(self.layouts, name))
        for name, kinds in self.values.items():
            yield replace(self, values=without(self.values, name))
            for kind in kinds:
                yield replace(self, values={**self.values, name: (kind,)})
        places = {
            name: allowed[name].index(size)
            for name, size in self.sizes.items()
            if size in allowed.get(name, ())
        }
        for halvings in range(max(places.values(), default=0).bit_length()):
            for name, place in places.items():
                yield self.resized(name, allowed[name][place - (place >> halvings)])
