# A GitHub workflow that fails a pull request which is slower than its base. It takes the variables and the
# secret of board.yml.
#
# A pull request runs its code on your runner and your board, and one from a fork can edit the `if:` below.
# Use this in a private repository, or require approval for every outside contributor's workflows.
name: Regression

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: regression-${{ github.ref }}
  cancel-in-progress: true

jobs:
  measure:
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: self-hosted
    steps:
      # HEAD is the pull request merged into its base, so HEAD^1 is the base.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
      - uses: actions/setup-node@v5
        with:
          node-version: 24

      - name: Install moss
        env:
          MOSS_PACKAGE: ${{ vars.MOSS_PACKAGE }}
        run: |
          npm install --global --prefix "$RUNNER_TEMP/moss" --no-audit --no-fund "$MOSS_PACKAGE"
          echo "$RUNNER_TEMP/moss/bin" >> "$GITHUB_PATH"

      # Exit 1: a criterion failed, or a figure is worse beyond the noise. Exit 9: too noisy to tell.
      - name: Measure both builds in turn
        env:
          MOSS_CONFIG_DIR: ${{ runner.temp }}/moss-config
          BOARD: ${{ vars.BOARD }}
          BOARD_HOST_KEY: ${{ vars.BOARD_HOST_KEY }}
          BOARD_KEY: ${{ secrets.BOARD_KEY }}
          CHECK: ${{ vars.CHECK }}
        run: |
          (umask 077; printf '%s\n' "$BOARD_KEY" > "$RUNNER_TEMP/board-key")
          moss device add board "$BOARD" --key "$RUNNER_TEMP/board-key" --host-key "$BOARD_HOST_KEY"
          moss check "$CHECK" --device board --baseline 'HEAD^1' --threshold 5% --html report.html

      - name: Write the summary
        if: ${{ !cancelled() }}
        env:
          MOSS_CONFIG_DIR: ${{ runner.temp }}/moss-config
        run: |
          moss runs export latest --output summary.md ||
            echo "Nothing was measured: see the workflow's log." > summary.md
          cat summary.md >> "$GITHUB_STEP_SUMMARY"

      - name: Keep one comment on the pull request up to date
        if: ${{ !cancelled() }}
        uses: marocchino/sticky-pull-request-comment@v2
        with:
          header: moss
          path: summary.md

      - name: Keep the HTML report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v5
        with:
          name: regression-report
          path: report.html
