# Copy this to .github/workflows/. The back end and the baseline come from your assay.toml.
# Set the repository variable ASSAY_WHEEL to the path or the address of assay's wheel.
name: assay nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: assay-nightly

env:
  ASSAY_WHEEL: ${{ vars.ASSAY_WHEEL }}

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 330
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      # Build or install your own library here too.
      - run: pip install "$ASSAY_WHEEL"
      - uses: actions/cache/restore@v5
        with:
          path: campaign
          key: assay-campaign-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: assay-campaign-
      # The run's id is a fresh seed each night. Findings fail the merge, and not the shard.
      - run: >
          assay fuzz --out campaign --time 5h --jobs "$(nproc)" --seed "$GITHUB_RUN_ID"
          --shard "$SHARD" --min-cases 1000 || test $? = 1
        env:
          SHARD: ${{ strategy.job-index }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: campaign/campaign.db
          overwrite: true

  merge:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "$ASSAY_WHEEL"
      - uses: actions/download-artifact@v7
        with:
          pattern: shard-*
          path: shards
      # A lone artifact is unpacked into shards itself, and several each into a folder.
      - run: |
          mapfile -t folders < <(find shards -name campaign.db -printf '%h\n')
          assay merge "${folders[@]}" --out campaign --min-cases 4000 \
            --html campaign/report.html --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() && hashFiles('campaign/campaign.db') != '' }}
        with:
          path: campaign
          key: assay-campaign-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: campaign
          path: campaign
          overwrite: true
