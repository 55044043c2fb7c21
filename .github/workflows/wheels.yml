# Builds the wheels, then runs the quick tests against one of them on each system.
name: Wheels and quick tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }} ${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  build-and-test:
    name: ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      - name: Build the wheels, and check each one's kernels
        run: pipx run --spec 'cibuildwheel>=4.4,<5' cibuildwheel --output-dir dist
      - uses: actions/upload-artifact@v5
        with:
          name: wheels-${{ matrix.runner }}
          path: dist/*.whl
          if-no-files-found: error

      - name: Install tesseract on Linux
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends tesseract-ocr tesseract-ocr-eng
      - name: Install tesseract on macOS
        if: runner.os == 'macOS'
        run: brew install tesseract
      - name: Install the wheel, with what the tests need
        run: |
          wheel=$(echo dist/*-cp311-*.whl)
          python -m pip install --no-cache-dir "${wheel}[test]"
      - name: Remove MLX, which an oracle brings along and pagerush does not use on Windows
        if: runner.os == 'Windows'
        run: python -m pip uninstall --yes mlx mlx-vlm
      - name: Run the quick tests
        env:
          PYTHONUTF8: "1" # the tests read their own files without naming an encoding
        run: python -m pytest -m "not slow" --numprocesses 2 --dist loadfile
