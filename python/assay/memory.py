"""The storages under a program's inputs, which its steps may write."""

from collections.abc import Mapping, Sequence

from assay.library import Array, Library
from assay.wire import Message, Tensor

# Autograd may refuse a derivative through a write, and so says.
REFUSED_DERIVATIVES = (
    "modified by an inplace operation",
    "modified inplace",
    "don't support automatic differentiation",
    "triggered with a negative slope",
)


class Memory:
    def __init__(self, library: Library, inputs: Sequence[Message]) -> None:
        self.library = library
        tensors = {each["name"]: Tensor.read(each) for each in inputs}
        owners = {each["name"]: str(each.get("shares", each["name"])) for each in inputs}
        # The inputs on a storage each come with as much of it as they reach.
        self.storages: dict[str, Array] = {}
        for name in sorted(tensors, key=lambda name: tensors[name].storage.size):
            self.storages[owners[name]] = library.decode(
                Tensor.of(tensors[name].dtype, tensors[name].storage)
            )
        self.inputs = {
            name: library.view(self.storages[owners[name]], tensor)
            for name, tensor in tensors.items()
        }
        # Users' tensors share a storage by being views of one tensor, which a compiler can see.
        for name, tensor in tensors.items():
            if list(owners.values()).count(owners[name]) > 1:
                storage = self.storages[owners[name]]
                self.inputs[name] = storage.as_strided(tensor.shape, tensor.strides, tensor.offset)

    def final_state(self, results: Mapping[str, Array], with_results: bool) -> Message:
        """What is left in the storages, and which tensors lie on which."""
        firsts: dict[str, Array] = {}
        aliases = {}
        for name, array in {**self.inputs, **results}.items():
            if 0 in array.shape:
                continue
            owners = [
                own for own, first in firsts.items() if self.library.share_memory(array, first)
            ]
            if owners:
                aliases[name] = owners[0]
            else:
                firsts[name] = array
        left = {**self.storages, **results} if with_results else self.storages
        finals = {name: self.library.encode(array).message() for name, array in left.items()}
        return {"aliases": aliases, "finals": finals}
