"""CMake and both pyproject.toml files read the version here."""

__version__ = "0.2.0"
