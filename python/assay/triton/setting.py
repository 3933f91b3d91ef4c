"""Where Triton's kernels will run, and whether its interpreter can be watched."""

import functools
import importlib
import importlib.util
import inspect
import os
import sys
import traceback
from typing import Any

SWITCH = "TRITON_INTERPRET"
ADVICE = (
    f"there is no GPU, so a Triton kernel needs the interpreter: set {SWITCH}=1 in the "
    f'environment, or os.environ["{SWITCH}"] = "1" before triton is first imported, as in '
    "conftest.py"
)
# What the mends and the watch take hold of, each with the number of its parameters.
HOOKS = {
    "InterpretedFunction.run": 5,
    "InterpreterBuilder.binary_op": 4,
    "InterpreterBuilder.cast_impl": 3,
    "InterpreterBuilder.create_addptr": 3,
    "InterpreterBuilder.create_atomic_cas": 6,
    "InterpreterBuilder.create_atomic_rmw": 7,
    "InterpreterBuilder.create_clampf": 5,
    "InterpreterBuilder.create_descriptor_load": 5,
    "InterpreterBuilder.create_dot": 6,
    "InterpreterBuilder.create_fp_to_fp": 4,
    "InterpreterBuilder.create_gather": 4,
    "InterpreterBuilder.create_histogram": 4,
    "InterpreterBuilder.create_make_block_ptr": 7,
    "InterpreterBuilder.create_masked_load": 7,
    "InterpreterBuilder.create_masked_store": 6,
    "InterpreterBuilder.create_tensor_pointer_load": 7,
    "InterpreterBuilder.set_grid_idx": 4,
    "BlockPointerHandle.materialize_pointers": 2,
    "TensorDescHandle.materialize_pointers": 2,
    "GridExecutor._init_args_hst": 3,
    "GridExecutor._restore_args_dev": 5,
    "ReduceOps.apply_impl": 2,
    "ReduceOps.generic_reduce": 2,
    "ReduceOps.sum": 2,
    "ScanOps.apply_impl": 2,
    "ScanOps.generic_scan": 2,
    "_LangPatchScope.restore": 1,
    "_get_np_dtype": 1,
    "_implicit_cvt": 1,
    "_patch_lang": 1,
    "_tuple_create": 2,
    "interpreter_semantic.broadcast_tensors": 1,
}


def is_switched_on() -> bool:
    return os.environ.get(SWITCH, "").lower() in ("1", "true", "on", "yes", "y")


def is_interpreted() -> bool:
    """Triton's own functions show how the switch stood as it was imported."""
    own = importlib.import_module("triton.language").sum
    return is_switched_on() or type(own).__name__ == "InterpretedFunction"


@functools.cache
def is_installed() -> bool:
    return "triton" in sys.modules or importlib.util.find_spec("triton") is not None


def is_in_use() -> bool:
    """A kernel may import Triton only when it is called."""
    if "torch" not in sys.modules:
        return False
    return "triton" in sys.modules or (is_switched_on() and is_installed())


@functools.cache
def other_hook() -> str | None:
    """The first that this Triton lacks, or has in another form."""
    for path, count in HOOKS.items():
        try:
            module = importlib.import_module("triton.runtime.interpreter")
            hook: Any = functools.reduce(getattr, path.split("."), module)
        except (AttributeError, ImportError):
            return path
        if len(inspect.signature(hook).parameters) != count:
            return path
    return None


def lacks_a_driver(error: BaseException) -> bool:
    """With the switch on, only a kernel that was defined before that asks for one to launch."""
    modules = [
        frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__)
    ]
    is_launch = "triton.runtime.jit" in modules[-4:]
    return str(error).startswith("0 active drivers") and (is_launch or not is_switched_on())


def is_the_interpreters(error: BaseException) -> bool:
    """It lacks what the compiler has."""
    patches = sys.modules.get("assay.triton.mends.patches")
    return patches is not None and isinstance(error, patches.Lacking)


def has_a_gpu() -> bool:
    try:
        torch = importlib.import_module("torch")
    except ImportError:
        return True  # Whatever launches the kernel is left to know better.
    if hasattr(torch, "accelerator"):
        return bool(torch.accelerator.is_available())
    return bool(torch.cuda.is_available())


class Switcher:
    """Triton reads the switch as it is imported. A check that has no use for it must not import
    PyTorch to ask for a GPU, so this waits among the finders of modules."""

    def find_spec(self, name: str, *_: Any) -> None:
        is_loading = getattr(
            getattr(sys.modules.get("torch"), "__spec__", None), "_initializing", False
        )
        if name == "triton" and not is_loading:
            self.decide()

    def __enter__(self) -> None:
        sys.meta_path.insert(0, self)

    def __exit__(self, *_: object) -> None:
        """A kernel may import Triton only when it is called."""
        sys.meta_path.remove(self)
        if "torch" in sys.modules and "triton" not in sys.modules and is_installed():
            self.decide()

    def decide(self) -> None:
        if SWITCH not in os.environ and not has_a_gpu():
            os.environ[SWITCH] = "1"
