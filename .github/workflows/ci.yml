name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: bash .ci/run
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: report-${{ matrix.python }}
          path: |
            results/report.html
            results/*.csv

  lowest:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python bootstrap.py bash .ci/lowest

  platforms:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # Other tests of the workflow send signals that Windows lacks.
      - run: >-
          python bootstrap.py pytest tests/test_files.py tests/reading tests/tracking
          tests/models/test_saved.py tests/workflow/test_own_table.py
      - run: python bootstrap.py snakemake --cores 2 --quiet rules
      - run: python bootstrap.py evotab check --complete
