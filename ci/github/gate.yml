# Copy this to .github/workflows/. The back end and the baseline come from your assay.toml.
# Set the repository variable ASSAY_WHEEL to the path or the address of assay's wheel.
name: assay gate

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # Build or install your own library here too.
      - run: pip install "$ASSAY_WHEEL"
        env:
          ASSAY_WHEEL: ${{ vars.ASSAY_WHEEL }}
      - run: >
          assay gate --out assay-out --junit assay-out/junit.xml --html assay-out/report.html
          --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v6
        if: failure()
        with:
          name: assay-findings
          path: assay-out
