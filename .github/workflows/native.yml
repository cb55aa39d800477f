# Builds and tests on each of the three systems itself. It has been checked with actionlint, but has never been run.
name: native

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: make demo test

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: make demo test

  # The Windows build takes its libraries from Debian, as the released one does.
  sources:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: scripts/sources && cp -RL /usr/share/zoneinfo build-sources/zones
      - uses: actions/upload-artifact@v4
        with:
          name: sources
          path: build-sources

  windows:
    needs: sources
    runs-on: windows-2022
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: sources
          path: build-sources
      - uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          pacboy: gcc:p cmake:p ninja:p
      - shell: msys2 {0}
        run: |
          cmake -S . -B build -G Ninja -DALMANAC_SOURCES="$PWD/build-sources" -DALMANAC_ZONES="$PWD/build-sources/zones" \
            -DALMANAC_TESTS=OFF -DALMANAC_STATIC=OFF
          cmake --build build
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install pytest
      - run: python -m pytest -q tests/sql
