# Reviews each pull request with vera-review. Copy it to .github/workflows/, set VERA below, and add the secret
# ANTHROPIC_API_KEY. No step runs anything from the change under review.
name: Review

on: pull_request

permissions: {}

concurrency:
  group: review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    # Pull requests from forks and from Dependabot are not given the key.
    if: github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      security-events: write # only for the last step
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 24

      # Before the checkout and outside it, so that the change's .npmrc and package.json have no say.
      - name: Install Vera
        working-directory: ${{ runner.temp }}
        env:
          VERA: git+https://github.com/OWNER/vera.git#FULL_COMMIT_SHA
        run: npm install --prefix vera --no-audit --no-fund "$VERA"

      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0 # the merge base needs history
          persist-credentials: false

      - name: Review
        working-directory: ${{ runner.temp }}
        # The title is the author's text. Through the environment it cannot become shell code.
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          BASE: ${{ github.event.pull_request.base.sha }}
          TASK: ${{ github.event.pull_request.title }}
        run: |
          vera/node_modules/.bin/vera-review --dir "$GITHUB_WORKSPACE" --base="$BASE" --task="$TASK" \
            --fail-on high --budget-usd 5 --sarif review.sarif --markdown >> "$GITHUB_STEP_SUMMARY"

      - name: Look for the report
        id: report
        if: ${{ !cancelled() }}
        run: if [ -f "$RUNNER_TEMP/review.sarif" ]; then echo "found=true" >> "$GITHUB_OUTPUT"; fi

      # A private repository needs code scanning enabled for this, and the permission `actions: read`.
      - name: Show the findings on the pull request
        if: ${{ !cancelled() && steps.report.outputs.found }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/review.sarif
          category: vera-review
          ref: refs/pull/${{ github.event.pull_request.number }}/head
          sha: ${{ github.event.pull_request.head.sha }}
