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
          fetch-depth: 0 # the upgrade test installs an earlier release from git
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
          uv run pytest tests/*/rules tests/jobs/test_portable.py tests/jobs/test_windows.py
          uv run council demo

  # Real CLIs, signed in by subscription to a stand-in, under the system's own restrictions. The job
  # above runs the same test on Ubuntu with the restriction on user namespaces turned off.
  story:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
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
      - uses: mamba-org/setup-micromamba@v2 # the story's Python comes from conda-forge

      - name: Allow bubblewrap by Ubuntu's AppArmor profile, as a user would
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap apparmor-profiles
          sudo install -m 0644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
          sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict
          # The restriction is still on, and bubblewrap works under it.
          test "$(sysctl -n kernel.apparmor_restrict_unprivileged_userns)" = 1
          bwrap --unshare-user --ro-bind / / true

      - name: The story
        run: |
          python -m pip install uv
          uv sync --locked
          uv run pytest -n0 tests/end_to_end/test_subscription_story.py
