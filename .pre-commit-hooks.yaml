# Any file can be part of an asset, and deleting one is a change too, so both hooks run on every commit.
- id: integrity-check
  name: integrity check
  description: Refuses a commit in which what OpenCode loads differs from opencode.lock.json. Builds integrity with Go.
  entry: integrity check --staged
  language: golang
  always_run: true
  pass_filenames: false

- id: integrity-check-system
  name: integrity check
  description: The same check, with the integrity that is on PATH.
  entry: integrity check --staged
  language: system
  always_run: true
  pass_filenames: false
