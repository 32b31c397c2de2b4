name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      # The live tests make a network namespace, which Ubuntu allows only to root by default.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # The outside test data may not be redistributed, so the tests that read it are left out.
      - run: bash .ci/run
        env:
          PYTEST_ADDOPTS: -m "not outside_data"
