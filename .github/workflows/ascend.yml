# Precision CI on a self-hosted Ascend runner. docs/guide/precision.md says how to set it up.
name: Ascend

# Not on pull requests: a fork's code must not run on the runner.
on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  precision:
    if: vars.ASCEND_SOC != ''
    runs-on: [self-hosted, linux, ascend]
    timeout-minutes: 120
    env:
      ASCQUANT_SOC: ${{ vars.ASCEND_SOC }}
      SET_ENV: ${{ vars.ASCEND_SET_ENV || '/usr/local/Ascend/cann/set_env.sh' }}
      TORCH: ${{ vars.ASCEND_TORCH || 'torch_npu==2.10.0.post4' }}
      CASES: ${{ vars.ASCEND_CASES }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Build and install
        id: install
        run: |
          python3 -m venv .venv-npu
          # Every later step starts by sourcing this.
          printf 'source %q\n' "$SET_ENV" "$PWD/.venv-npu/bin/activate" > .venv-npu/environment
          echo "BASH_ENV=$PWD/.venv-npu/environment" >> "$GITHUB_ENV"
          source .venv-npu/environment
          read -ra pins <<< "$TORCH"
          # torch_npu loads only with torch's CPU build.
          pip install ".[npu]" pytest hypothesis "${pins[@]}" --extra-index-url https://download.pytorch.org/whl/cpu

      - name: Doctor
        run: ascquant doctor

      - name: Built-in suite
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: >
          ascquant check --device npu --soc "$ASCQUANT_SOC" --failures reports/failures
          --json reports/suite.json --junit reports/suite.xml --html reports/suite.html

      - name: Case lists
        if: ${{ !cancelled() && steps.install.outcome == 'success' && env.CASES != '' }}
        run: |
          shopt -s nullglob
          ascquant check --device npu --failures reports/failures \
            --json reports/lists.json --junit reports/lists.xml --html reports/lists.html \
            --cases "$CASES"/*.csv "$CASES"/*.json

      - name: Operator tests
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: pytest --device npu --junitxml reports/tests.xml

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: precision-${{ vars.ASCEND_SOC }}
          path: reports
