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
    - nolintlint
    - revive
    - unconvert
    - wastedassign
  settings:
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
          deny:
            - { pkg: integrity/, desc: imports point down }
        lockfile:
          list-mode: lax
          files: ["${base-path}/lockfile/**", "!$test"]
          allow: [integrity/hash, integrity/lockfile]
          deny:
            - { pkg: integrity/, desc: imports point down }
        scan:
          list-mode: lax
          files: ["${base-path}/scan/**", "!$test"]
          allow: [integrity/hash, integrity/lockfile, integrity/scan]
          deny:
            - { pkg: integrity/, desc: imports point down }
        audit:
          list-mode: lax
          files: ["${base-path}/audit/**", "!${base-path}/audit/report/**", "!$test"]
          allow: [integrity/hash, integrity/lockfile, integrity/scan, integrity/audit]
          deny:
            - { pkg: integrity/, desc: imports point down }
        audit-below-its-reports:
          files: ["${base-path}/audit/**", "!${base-path}/audit/report/**", "!$test"]
          deny:
            - { pkg: integrity/audit/report, desc: imports point down }
        output:
          list-mode: lax
          files: ["${base-path}/sarif/**", "${base-path}/policygen/**", "${base-path}/audit/report/**", "!$test"]
          allow: [integrity/hash, integrity/lockfile, integrity/scan, integrity/audit, integrity/sarif, integrity/policygen]
          deny:
            - { pkg: integrity/, desc: imports point down }
        gate:
          list-mode: lax
          files: ["${base-path}/runtime-adapter/gate/**", "!$test"]
          allow: [integrity/hash, integrity/lockfile, integrity/scan, integrity/audit, integrity/sarif, integrity/policygen, integrity/runtime-adapter/gate]
          deny:
            - { pkg: integrity/, desc: imports point down }
        adapter-and-commands:
          list-mode: lax
          files: ["${base-path}/runtime-adapter/**", "${base-path}/cmd/**", "!$test"]
          allow: [integrity/hash, integrity/lockfile, integrity/scan, integrity/audit, integrity/sarif, integrity/policygen, integrity/runtime-adapter]
          deny:
            - { pkg: integrity/, desc: imports point down }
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
