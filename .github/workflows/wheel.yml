name: wheel

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: scripts/build-wheel dist
      - uses: actions/upload-artifact@v6
        with:
          name: wheel
          path: dist

  # With no checkout, on the oldest glibc that the wheel is for.
  try:
    needs: build
    runs-on: ubuntu-24.04
    container: almalinux:8
    timeout-minutes: 10
    steps:
      - uses: actions/download-artifact@v6
        with:
          name: wheel
      - run: dnf install --assumeyes python3.11-pip
      - run: python3.11 -m pip install ./*.whl
      - run: assay fuzz --backend numpy --ops neg,exp --dtypes f32 --cases 200
