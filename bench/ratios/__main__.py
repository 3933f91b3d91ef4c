"""Prints a Markdown table. Details go to standard error."""

import argparse
import contextlib
import tempfile

from ratios import campaigns, checks, compiling, engines, gradients, growth, judging, models

SECTIONS = {
    "campaigns": campaigns.rows,
    "judging": judging.rows,
    "check": checks.rows,
    "models": models.rows,
    "compiling": compiling.rows,
    "engine": engines.rows,
    "gradcheck": gradients.rows,
    "growth": growth.rows,
}

parser = argparse.ArgumentParser(prog="bench/run")
parser.add_argument("sections", nargs="*", choices=list(SECTIONS), help="all by default")
chosen = parser.parse_args().sections or list(SECTIONS)

print("| What | assay | Beside | Ratio | Target | Met |\n|---|---|---|---|---|---|")
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    for section in chosen:
        for row in SECTIONS[section]():
            print(row, flush=True)
