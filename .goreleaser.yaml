# Run by scripts/release. See docs/development.md.
version: 2
project_name: integrity

before:
  hooks:
    - sh -ec 'mkdir -p completions && for shell in bash zsh fish pwsh; do CGO_ENABLED=0 go run -trimpath ./cmd/integrity completion $shell >completions/integrity.$shell; done && mv completions/integrity.pwsh completions/integrity.ps1'

builds:
  - main: ./cmd/integrity
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README*, CHANGELOG*, completions/*]

checksum:
  name_template: checksums.txt

snapshot:
  # npm takes only semantic versions, in which a commit id of digits alone could be a malformed number.
  version_template: "{{ incpatch .Version }}-dev.g{{ .ShortCommit }}"

changelog:
  disable: true

release:
  disable: true
