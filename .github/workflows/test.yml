name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  SWARMSVM_OFFLINE: "1"

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
          cache: pip
      - run: python -m pip install --constraint constraints.txt --editable ".[dev]"
      - run: python -m pytest
      - run: python -m book build --profile quick

  # The oldest versions that pyproject.toml admits, which include Colab's.
  floors:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: python -m pip install uv
      - run: uv pip compile pyproject.toml --extra plot --resolution lowest-direct -o floors.txt
      - run: uv pip install --system --constraint floors.txt --editable ".[dev]"
      - run: python -m pytest
      - run: python -m book build --profile quick

  lint-and-site:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
          cache: pip
      - run: bash .ci/run
