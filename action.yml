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
  fail-on:
    description: Also fail if the review has any of these kinds, separated by commas. They are loosened, accepted, unpinned and gained.
    default: ""
  token:
    description: Fetches the base of a private repository whose checkout kept no credentials.
    default: ${{ github.token }}

outputs:
  sarif-file:
    description: The SARIF log of drift, findings and the review. It is written even when the check fails.
    value: ${{ steps.check.outputs.sarif-file }}
  markdown-file:
    description: The job summary, cut to a comment's size.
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
        FAIL_ON: ${{ inputs.fail-on }}
        FETCH_TOKEN: ${{ inputs.token }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
      run: |
        # Outside the checkout, where a pull request cannot have put a link.
        reports=$RUNNER_TEMP/integrity-$RANDOM$RANDOM
        mkdir "$reports"
        printf '%s\n' "sarif-file=$reports/integrity.sarif" "markdown-file=$reports/integrity.md" >>"$GITHUB_OUTPUT"
        token=${FETCH_TOKEN:-}
        unset FETCH_TOKEN

        configure_git() {
          local n=${GIT_CONFIG_COUNT:-0}
          export "GIT_CONFIG_KEY_$n=$1" "GIT_CONFIG_VALUE_$n=$2" GIT_CONFIG_COUNT=$((n + 1))
        }
        # A checkout of a private repository may have kept no credentials.
        git_online() {
          GIT_TERMINAL_PROMPT=0 git "$@" && return
          [ -n "$token" ] && (
            credentials=$(printf x-access-token:%s "$token" | base64 | tr -d '\n')
            configure_git "http.$GITHUB_SERVER_URL/.extraheader" ""
            configure_git "http.$GITHUB_SERVER_URL/.extraheader" "AUTHORIZATION: basic $credentials"
            GIT_TERMINAL_PROMPT=0 git "$@"
          )
        }

        # In a container the checkout belongs to the runner's user, whom git does not trust.
        top=$(pwd -P)
        while [ -n "$top" ] && [ ! -e "$top/.git" ]; do top=${top%/*}; done
        configure_git safe.directory "${top:-/}"

        if [ -z "$BASE" ] && [ -n "$PULL_REQUEST_BASE" ]; then
          BASE=$PULL_REQUEST_BASE
          # The event's base can be older than the one that GitHub merged this commit with.
          if [[ $GITHUB_REF == refs/pull/*/merge && $(git rev-parse HEAD) == "$GITHUB_SHA" ]]; then
            BASE=$(git cat-file commit HEAD | sed -n 2s/^parent.//p)
          fi
          GIT_ALLOW_PROTOCOL=none git cat-file -e "$BASE" 2>/dev/null ||
            git_online fetch --quiet --no-tags --depth=1 origin "$BASE" || true
        fi
        # integrity never lets git fetch. This has a blobless checkout get both sides of each changed file, in one request.
        if [ -n "$BASE" ] && git config --get-regexp '^remote\..*\.promisor$' >/dev/null; then
          git_online diff-tree -r --shortstat --end-of-options "$BASE" HEAD >/dev/null || true
        fi

        status=0
        # A fresh runner has no package cache, so a strict check could never pass without this.
        if [ "$STRICT" = true ]; then
          integrity install || status=$?
        fi
        integrity check --strict="$STRICT" || status=$?

        # The verdict is given: these fail only as the check did, and say so in their reports.
        integrity diff --format markdown >"$reports/drift.md" ||
          echo "## integrity: the check could not run; see the log" >"$reports/drift.md"
        : >"$reports/review.md"
        # The index has the changed files that a sparse checkout leaves out. It has no installed content to be strict about.
        scope=--strict=$STRICT
        if [ "$(git config --bool core.sparseCheckout)" = true ]; then scope=--staged; fi
        review() { integrity diff --base "$BASE" "$scope" "$@"; }
        reviewed=2
        if [ -n "$BASE" ]; then
          reviewed=0
          review --fetch --fail-on "${FAIL_ON:-}" --format markdown >"$reports/review.md" || reviewed=$?
          if [ "$reviewed" -gt 1 ]; then
            reviewed=0
            # Two kinds cannot be judged without the packages; they fail the step below.
            kinds=${FAIL_ON:-}
            kinds=${kinds//accepted/}
            review --fail-on "${kinds//gained/}" --format markdown >"$reports/review.md" || reviewed=$?
            printf '\n%s\n' "**The packages could not be fetched, so what changed inside them was not reviewed.**" >>"$reports/review.md"
            if [[ $reviewed == 0 && ${FAIL_ON:-} =~ accepted|gained ]]; then
              echo "::error::fail-on needs the packages that could not be fetched"
              status=2
            fi
          fi
          if [ "$reviewed" -gt 1 ]; then
            echo "## integrity: the lock could not be compared with the base; see the log" >"$reports/review.md"
          fi
          status=$((reviewed > status ? reviewed : status))
        fi

        # Code scanning takes one log for a tool. The review's has the check's results too.
        sarif=(--format sarif --output "$reports/integrity.sarif")
        if [ "$reviewed" -gt 1 ] || ! review "${sarif[@]}" 2>/dev/null; then
          integrity check --strict="$STRICT" "${sarif[@]}" 2>/dev/null || true
        fi

        { cat "$reports/drift.md"; echo; cat "$reports/review.md"; } | tee -a "$GITHUB_STEP_SUMMARY" >"$reports/integrity.md"
        # Each report fits a comment's 65,536 characters. If the two do not, the review is the one to keep.
        if [ "$(wc -c <"$reports/integrity.md")" -gt 65000 ]; then
          {
            sed -n 1p "$reports/drift.md"
            printf '\n%s\n\n' "The details do not fit in a comment; see the job summary."
            cat "$reports/review.md"
          } >"$reports/integrity.md"
        fi
        exit "$status"
