"""What a run of tests sets for all its checks, and where each test keeps its failures."""

import os
import tempfile
import zlib
from collections import deque
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Settings:
    seed: int | None = None
    cases: int | None = None
    # pytest's rootdir.
    root: Path = Path()
    # A descriptor of the process's real standard error, which pytest does not capture.
    last_words: int | None = None

    def seed_or(self, own: int) -> int:
        return own if self.seed is None else self.seed


imposed = Settings()
# What the passing checks of the current test did not judge, for pytest's summary.
left_out: deque[str] = deque(maxlen=100)


def current_test() -> str:
    return os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0]


def saved_failures() -> Path:
    """Under pytest's rootdir or else the working folder, if that can be written."""
    root = Path() if imposed.root == Path.cwd() else imposed.root
    return (root if os.access(root, os.W_OK) else Path(tempfile.gettempdir())) / "assay-out"


def folder_for(name: str, kernel: object, details: list[str]) -> Path:
    place = (
        current_test(),
        getattr(getattr(kernel, "__code__", None), "co_filename", ""),
        getattr(kernel, "__qualname__", ""),
        details,
    )
    return saved_failures() / f"{name}-{zlib.crc32(repr(place).encode()):08x}"


def note_test(folder: Path) -> None:
    """Says beside a folder's failures which test they are of."""
    if current_test() and any(folder.glob("*.case")):
        (folder / "test.txt").write_text(current_test(), encoding="utf-8")
    else:
        (folder / "test.txt").unlink(missing_ok=True)


def tests_with_saved_failures() -> set[str]:
    return {note.read_text(encoding="utf-8") for note in saved_failures().glob("*/test.txt")}
