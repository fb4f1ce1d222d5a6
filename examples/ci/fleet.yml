# A GitHub workflow that measures a fleet from three runners, and gives one verdict. See docs/shards.md.
#
# Repository variables: MOSS_PACKAGE (moss's tarball or git URL), CHECK (the check file), and BOARDS, with a line
# for each board: ID USER@HOST:PORT SHA256:… (its host key, as "moss device test" shows it).
# Secret: BOARD_KEY (a private key that the boards accept).
name: Fleet

# Not on pull requests: a stranger's code would run on your boards.
on:
  push:
    branches: [main]

permissions:
  contents: read
  checks: write

jobs:
  measure:
    runs-on: self-hosted
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24

      - name: Install moss
        env:
          MOSS_PACKAGE: ${{ vars.MOSS_PACKAGE }}
        run: |
          npm install --global --prefix "$RUNNER_TEMP/moss" --no-audit --no-fund "$MOSS_PACKAGE"
          echo "$RUNNER_TEMP/moss/bin" >> "$GITHUB_PATH"

      # FAIL (1) and INCONCLUSIVE (9) are left to the merge: in a sweep, a shard may fail and the whole still pass.
      - name: Measure this shard
        env:
          MOSS_CONFIG_DIR: ${{ runner.temp }}/moss-config
          BOARDS: ${{ vars.BOARDS }}
          BOARD_KEY: ${{ secrets.BOARD_KEY }}
          CHECK: ${{ vars.CHECK }}
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: |
          (umask 077; printf '%s\n' "$BOARD_KEY" > "$RUNNER_TEMP/board-key")
          printf '%s\n' "$BOARDS" | tr -d '\r' | while read -r id address host_key; do
            [ -n "$id" ] || continue
            moss device add "$id" "$address" --key "$RUNNER_TEMP/board-key" --host-key "$host_key" --no-connect
          done
          moss check "$CHECK" --all --shard "$SHARD" || case $? in 1 | 9) ;; *) exit 1 ;; esac

      # Each attempt has a name of its own, so that a job that is run again does not overwrite an earlier FAIL.
      - name: Hand the run on
        if: ${{ always() }}
        uses: actions/upload-artifact@v5
        with:
          name: shard-${{ matrix.shard }}-attempt-${{ github.run_attempt }}
          path: .moss/runs
          include-hidden-files: true

  # Require this job in the branch's rules. It needs no board.
  verdict:
    needs: measure
    if: ${{ always() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: shards

      - name: Install moss
        env:
          MOSS_PACKAGE: ${{ vars.MOSS_PACKAGE }}
        run: |
          npm install --global --prefix "$RUNNER_TEMP/moss" --no-audit --no-fund "$MOSS_PACKAGE"
          echo "$RUNNER_TEMP/moss/bin" >> "$GITHUB_PATH"

      - name: Merge the shards
        run: moss runs merge shards --junit junit.xml --html report.html

      - name: Publish the JUnit report
        if: ${{ !cancelled() }}
        uses: mikepenz/action-junit-report@v6
        with:
          report_paths: junit.xml

      - name: Keep the HTML report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v5
        with:
          name: fleet-report-${{ github.run_attempt }}
          path: report.html
