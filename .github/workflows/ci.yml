name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2 # the tests' servers come from conda-forge
        if: runner.os == 'Linux'

      - name: Everything
        if: runner.os == 'Linux'
        run: |
          # Ubuntu forbids the user namespaces that the sandbox needs.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          .ci/run

      # The rest of the suite needs bubblewrap, /proc or Linux builds of the agents.
      - name: Types, rules, jobs, and the demo from end to end
        if: runner.os != 'Linux'
        run: |
          python -m pip install uv
          uv sync --locked
          uv run mypy --strict
          uv run pytest tests/rules tests/jobs/test_portable.py tests/jobs/test_windows.py
          uv run council demo
