name: integrity
description: Fails when what OpenCode loads differs from opencode.lock.json, and shows what a pull request approves.
branding:
  icon: lock
  color: green

inputs:
  directory:
    description: A folder of the project to check.
    default: .
  strict:
    description: Install the locked package plugins, without running them, and also fail on what could have been verified and was not.
    default: "false"
  base:
    description: The commit whose lock the job summary compares with today's. On a pull request it defaults to the base.
    default: ""

outputs:
  sarif-file:
    description: The SARIF log of drift and findings. It is written even when the check fails.
    value: ${{ steps.check.outputs.sarif-file }}
  markdown-file:
    description: What was added to the job summary, for posting as a comment.
    value: ${{ steps.check.outputs.markdown-file }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - name: Build integrity
      shell: bash
      env:
        CGO_ENABLED: "0"
        GOWORK: "off"
      run: |
        go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/integrity-bin/" ./cmd/integrity
        echo "$RUNNER_TEMP/integrity-bin" >>"$GITHUB_PATH"

    # Inputs reach the script as variables, so that none is read as shell.
    - name: Check the lock
      id: check
      shell: bash
      working-directory: ${{ inputs.directory }}
      env:
        STRICT: ${{ inputs.strict }}
        BASE: ${{ inputs.base }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
      run: |
        # Outside the checkout, where a pull request cannot have put a link.
        reports=$RUNNER_TEMP/integrity-$RANDOM$RANDOM
        mkdir "$reports"
        printf '%s\n' "sarif-file=$reports/integrity.sarif" "markdown-file=$reports/integrity.md" >>"$GITHUB_OUTPUT"

        status=0
        # A fresh runner has no package cache, so a strict check could never pass without this.
        if [ "$STRICT" = true ]; then
          integrity install || status=$?
        fi
        integrity check --strict="$STRICT" || status=$?
        # The verdict is given: these fail only as the check did, and say so in their reports.
        integrity check --strict="$STRICT" --format sarif --output "$reports/integrity.sarif" 2>/dev/null || true

        if [ -z "$BASE" ] && [ -n "$PULL_REQUEST_BASE" ]; then
          BASE=$PULL_REQUEST_BASE
          # The event's base can be older than the one that GitHub merged this commit with.
          if [[ $GITHUB_REF == refs/pull/*/merge && $(git rev-parse HEAD) == "$GITHUB_SHA" ]]; then
            BASE=$(git cat-file commit HEAD | sed -n 2s/^parent.//p)
          fi
          git cat-file -e "$BASE" 2>/dev/null || git fetch --quiet --no-tags --depth=1 origin "$BASE" || true
        fi
        {
          integrity diff --format markdown || echo "## integrity: the check could not run; see the log"
          if [ -n "$BASE" ]; then
            echo
            integrity diff --base "$BASE" --format markdown || {
              echo "## integrity: the lock could not be compared with the base; see the log"
              status=2
            }
          fi
        } >"$reports/integrity.md"
        cat "$reports/integrity.md" >>"$GITHUB_STEP_SUMMARY"
        exit "$status"
