"""A back end that gives libtorch's answers, with the last step's times a factor.

usage: scaler.py ASSAY_TORCH FACTOR
It answers `unsupported` where the factor changes nothing.
"""

import json
import subprocess
import sys
from typing import Any

import torch

DTYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32, "f64": torch.float64}


def scale(tensor: dict[str, Any], factor: float) -> bool:
    """Whether any element changed."""
    if tensor["dtype"] not in DTYPES or not tensor["data"]:
        return False
    before = torch.frombuffer(bytearray.fromhex(tensor["data"]), dtype=DTYPES[tensor["dtype"]])
    after = (before.double() * factor).to(before.dtype)
    tensor["data"] = after.view(torch.uint8).numpy().tobytes().hex()
    return bool(((after != before) & before.isfinite()).any())


def main() -> None:
    pipe = subprocess.PIPE
    child = subprocess.Popen([sys.argv[1]], stdin=pipe, stdout=pipe, text=True)
    assert child.stdin and child.stdout
    print(child.stdout.readline(), end="", flush=True)
    for line in sys.stdin:
        print(line, end="", file=child.stdin, flush=True)
        for _ in json.loads(line)["programs"]:
            reply = json.loads(child.stdout.readline())
            if not reply.get("stop"):
                changes = [scale(each, float(sys.argv[2])) for each in reply["results"][-1]]
                if not any(changes):
                    reply["results"].pop()
                    reply["stop"] = {"kind": "unsupported", "message": "unchanged"}
            print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
