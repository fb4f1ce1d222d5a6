# A GitHub workflow: copy it to .github/workflows/. The runner must be able to reach the board.
#
# Repository variables: MOSS_PACKAGE (moss's tarball or git URL), BOARD (USER@HOST:PORT),
# BOARD_HOST_KEY (SHA256:…, as "moss device test" shows it) and CHECK (the check file).
# Secret: BOARD_KEY (a private key that the board accepts).
name: Board

# Not on pull requests: a stranger's code would run on your board.
on:
  push:
    branches: [main]

permissions:
  contents: read
  checks: write

jobs:
  measure:
    runs-on: self-hosted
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

      - name: Measure
        env:
          MOSS_CONFIG_DIR: ${{ runner.temp }}/moss-config
          BOARD: ${{ vars.BOARD }}
          BOARD_HOST_KEY: ${{ vars.BOARD_HOST_KEY }}
          BOARD_KEY: ${{ secrets.BOARD_KEY }}
          CHECK: ${{ vars.CHECK }}
        run: |
          (umask 077; printf '%s\n' "$BOARD_KEY" > "$RUNNER_TEMP/board-key")
          moss device add board "$BOARD" --key "$RUNNER_TEMP/board-key" --host-key "$BOARD_HOST_KEY"
          moss check "$CHECK" --device board --junit junit.xml --html report.html

      - name: Publish the JUnit report
        if: ${{ !cancelled() }}
        uses: mikepenz/action-junit-report@v6
        with:
          report_paths: junit.xml

      - name: Keep the HTML report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v5
        with:
          name: board-report
          path: report.html
