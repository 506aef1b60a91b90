# Any file can be part of an asset, and deleting one is a change too, so each hook runs on every commit.
# They judge git's index, which says nothing of a push or a checkout. The stages have the names that pre-commit 2, 3 and 4 all read.
- id: integrity-check
  name: integrity check
  description: Refuses a commit in which what OpenCode loads differs from opencode.lock.json. Builds integrity with Go.
  entry: integrity check --staged
  language: golang
  stages: [commit, merge-commit, manual]
  always_run: true
  pass_filenames: false

- id: integrity-check-system
  name: integrity check
  description: The same check, with the integrity that is on PATH.
  entry: integrity check --staged
  language: system
  stages: [commit, merge-commit, manual]
  always_run: true
  pass_filenames: false

- id: integrity-lock
  name: integrity lock
  description: Approves what is staged into opencode.lock.json, which stops the commit until you stage that too. Builds integrity with Go.
  entry: integrity lock --staged
  language: golang
  stages: [commit, manual]
  always_run: true
  pass_filenames: false
  verbose: true

- id: integrity-lock-system
  name: integrity lock
  description: The same, with the integrity that is on PATH.
  entry: integrity lock --staged
  language: system
  stages: [commit, manual]
  always_run: true
  pass_filenames: false
  verbose: true
