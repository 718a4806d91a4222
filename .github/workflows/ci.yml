name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    # Debian 12 has the renderer that made the golden frames, so they are compared exactly.
    # .ci/run also tests the Windows build under Wine.
    container:
      image: rust:1.95-bookworm
      options: --init
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  # Nothing is drawn here, since these runners promise no OpenGL.
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest, ubuntu-22.04]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal
      - run: scripts/packages run
        if: runner.os == 'Linux'
      - run: cargo +1.95 build --release --locked
      - run: cargo +1.95 run --release --locked -- scenes
      - uses: actions/upload-artifact@v4
        with:
          name: envmap-${{ runner.os }}-${{ runner.arch }}
          path: |
            target/release/envmap
            target/release/envmap.exe
          if-no-files-found: error
