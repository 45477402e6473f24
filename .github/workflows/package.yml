# Builds the package for each SoC with CANN's real compiler, which needs no NPU. docs/guide/install.md does it by hand.
name: Package

on:
  push:
    branches: [main]
  pull_request:
    paths: ["op_*/**", "cmake/**", CMakeLists.txt, scripts/build_package.sh, .github/workflows/package.yml]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: package-${{ github.ref }}
  cancel-in-progress: true

jobs:
  build:
    name: ${{ matrix.soc }} on ${{ matrix.host }}
    runs-on: ${{ matrix.host == 'aarch64' && 'ubuntu-24.04-arm' || 'ubuntu-24.04' }}
    strategy:
      fail-fast: false
      matrix:
        soc: [ascend950, ascend910b, ascend910_93, ascend310p]
        host: [x86_64, aarch64]
        include:
          - { soc: ascend950, tag: "950" }
          - { soc: ascend910b, tag: 910b }
          - { soc: ascend910_93, tag: a3 }
          - { soc: ascend310p, tag: 310p }
    env:
      SOC: ${{ matrix.soc }}
      IMAGE: quay.io/ascend/cann:9.1.0-${{ matrix.tag }}-ubuntu22.04-py3.12
    defaults:
      run:
        shell: bash # with pipefail, so that tee hides no failure
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Make room for the image
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet

      - name: Build
        timeout-minutes: 340 # before the job's own limit, which would lose the log
        run: |
          docker run --rm -v "$PWD:/src" "$IMAGE" /src/scripts/build_package.sh --soc "$SOC" --wheel 2>&1 | tee build.log

      - uses: actions/upload-artifact@v4
        with:
          name: ascquant-${{ matrix.soc }}-${{ matrix.host }}
          path: dist
          if-no-files-found: error

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: log-${{ matrix.soc }}-${{ matrix.host }}
          path: build.log
