version: "2"

run:
  allow-parallel-runners: true
  relative-path-mode: gomod

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - lll
    - nolintlint
    - revive
    - unconvert
    - wastedassign
  settings:
    lll:
      line-length: 140
    errorlint:
      errorf: false # %v is how an error is kept out of the chain on purpose
    staticcheck:
      checks: [all, -QF*, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022]
    revive:
      rules:
        - name: exported
          arguments: [disable-stuttering-check, disable-checks-on-methods]
        - name: package-comments
        - name: context-as-argument
          arguments: [{ allow-types-before: "*testing.T,testing.TB" }]
        - name: error-return
        - name: unreachable-code
    # Imports point down: each layer may use only the layers listed for it. See docs/architecture.md.
    depguard:
      rules:
        hash:
          list-mode: lax
          files: ["${base-path}/hash/**", "!$test"]
          allow: [integrity/hash]
          deny: &upward [{ pkg: integrity/, desc: imports point down }]
        lockfile:
          list-mode: lax
          files: ["${base-path}/lockfile/**", "!$test"]
          allow: [integrity/hash, integrity/lockfile]
          deny: *upward
        scan:
          list-mode: lax
          files: ["${base-path}/scan/**", "!$test"]
          allow: [integrity/hash, integrity/lockfile, integrity/scan]
          deny: *upward
        foundations:
          list-mode: lax
          files: ["${base-path}/audit/{asset,git,jsonc,mcp,parallel,program,settings,tree}/**", "!$test"]
          allow: [
            integrity/hash, integrity/lockfile, integrity/scan, integrity/audit/asset, integrity/audit/git, integrity/audit/jsonc,
            integrity/audit/mcp, integrity/audit/parallel, integrity/audit/program, integrity/audit/settings, integrity/audit/tree,
          ]
          deny: *upward
        reach-and-store:
          list-mode: lax
          files: ["${base-path}/audit/{reach,store}/**", "!$test"]
          allow: [
            integrity/hash, integrity/lockfile, integrity/scan, integrity/audit/asset, integrity/audit/git, integrity/audit/jsonc,
            integrity/audit/mcp, integrity/audit/parallel, integrity/audit/program, integrity/audit/settings, integrity/audit/tree,
            integrity/audit/reach, integrity/audit/store,
          ]
          deny: *upward
        discovery:
          list-mode: lax
          files: ["${base-path}/audit/agent/**", "!$test"]
          allow: [
            integrity/hash, integrity/lockfile, integrity/scan, integrity/audit/asset, integrity/audit/git, integrity/audit/jsonc,
            integrity/audit/mcp, integrity/audit/parallel, integrity/audit/program, integrity/audit/settings, integrity/audit/tree,
            integrity/audit/reach, integrity/audit/store, integrity/audit/agent,
          ]
          deny: *upward
        stages:
          list-mode: lax
          files: ["${base-path}/audit/{compare,inspect,legacy,live,project,relock,snapshot}/**", "!$test"]
          allow: [
            integrity/hash, integrity/lockfile, integrity/scan, integrity/audit/asset, integrity/audit/git, integrity/audit/jsonc,
            integrity/audit/mcp, integrity/audit/parallel, integrity/audit/program, integrity/audit/settings, integrity/audit/tree,
            integrity/audit/reach, integrity/audit/store, integrity/audit/agent, integrity/audit/compare, integrity/audit/inspect,
            integrity/audit/legacy, integrity/audit/live, integrity/audit/project, integrity/audit/relock, integrity/audit/snapshot,
          ]
          deny: *upward
        audit:
          list-mode: lax
          files: ["${base-path}/audit/*.go", "!$test"]
          allow: [
            integrity/hash, integrity/lockfile, integrity/scan, integrity/audit/asset, integrity/audit/git, integrity/audit/jsonc,
            integrity/audit/mcp, integrity/audit/parallel, integrity/audit/program, integrity/audit/settings, integrity/audit/tree,
            integrity/audit/reach, integrity/audit/store, integrity/audit/agent, integrity/audit/compare, integrity/audit/inspect,
            integrity/audit/legacy, integrity/audit/live, integrity/audit/project, integrity/audit/relock, integrity/audit/snapshot,
            integrity/audit$,
          ]
          deny: *upward
        approval-review-install:
          list-mode: lax
          files: ["${base-path}/audit/{approval,install,review}/**", "!$test"]
          allow: [
            integrity/hash, integrity/lockfile, integrity/scan, integrity/audit/asset, integrity/audit/git, integrity/audit/jsonc,
            integrity/audit/mcp, integrity/audit/parallel, integrity/audit/program, integrity/audit/settings, integrity/audit/tree,
            integrity/audit/reach, integrity/audit/store, integrity/audit/agent, integrity/audit/compare, integrity/audit/inspect,
            integrity/audit/legacy, integrity/audit/live, integrity/audit/project, integrity/audit/relock, integrity/audit/snapshot,
            integrity/audit$, integrity/audit/approval, integrity/audit/install, integrity/audit/review,
          ]
          deny: *upward
        rendering:
          list-mode: lax
          files: ["${base-path}/audit/report/**", "${base-path}/policygen/**", "${base-path}/sarif/**", "!$test"]
          allow: [integrity/hash, integrity/lockfile, integrity/scan, integrity/policygen, integrity/sarif, integrity/audit]
          deny: *upward
        gate:
          list-mode: lax
          files: ["${base-path}/runtime-adapter/gate/**", "!$test"]
          allow: [
            integrity/hash, integrity/lockfile, integrity/scan, integrity/policygen, integrity/sarif, integrity/runtime-adapter/gate,
            integrity/audit,
          ]
          deny: *upward
        adapter-and-commands:
          list-mode: lax
          files: ["${base-path}/runtime-adapter/**", "${base-path}/cmd/**", "!$test"]
          allow: [
            integrity/hash, integrity/lockfile, integrity/scan, integrity/policygen, integrity/sarif, integrity/runtime-adapter,
            integrity/audit,
          ]
          deny: *upward
        no-io:
          files: ["${base-path}/audit/{compare,relock}/**", "!$test"]
          deny:
            - { pkg: os, desc: comparing does no I/O }
            - { pkg: io, desc: comparing does no I/O }
            - { pkg: net, desc: comparing does no I/O }
            - { pkg: integrity/audit/tree, desc: comparing does no I/O }
            - { pkg: integrity/audit/git, desc: comparing does no I/O }
            - { pkg: integrity/audit/project, desc: comparing does no I/O }
  exclusions:
    presets: [common-false-positives]
    rules:
      # A test may leave a failed clean-up unchecked.
      - path: _test\.go$
        linters: [errcheck]
        text: Close|Remove

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
