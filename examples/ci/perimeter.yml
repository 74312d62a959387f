# A GitHub workflow for a repository in any language. Save it under
# .github/workflows/, and set the first two variables.
name: perimeter

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

jobs:
  policy:
    runs-on: ubuntu-latest
    env:
      PERIMETER_SOURCE: https://git.example.com/tools/perimeter.git # your clone
      PERIMETER_COMMIT: FULL-COMMIT-HASH # the one that generated out/
      BASE: ${{ github.event.pull_request.base.sha }}
      ACCEPTED: ${{ contains(github.event.pull_request.labels.*.name, 'accept-looser') }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with: {go-version: stable, cache: false}

      - name: Install the pinned perimeter
        run: |
          git init -q "$RUNNER_TEMP/perimeter"
          cd "$RUNNER_TEMP/perimeter"
          git fetch -q --depth=1 "$PERIMETER_SOURCE" "$PERIMETER_COMMIT"
          git checkout -q FETCH_HEAD
          go build -o "$RUNNER_TEMP/bin/perimeter" ./cmd/perimeter
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"

      - name: The generated files match the policy
        run: perimeter generate --check

      - name: The policy is no looser, or a label accepts it
        if: ${{ !cancelled() }}
        run: |
          git fetch -q --depth=1 origin "$BASE"
          perimeter diff --base "$BASE" --format markdown --accept-looser="$ACCEPTED" >> "$GITHUB_STEP_SUMMARY"
