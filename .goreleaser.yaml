# goreleaser release --snapshot --clean    builds everything into dist/ and publishes nothing
version: 2
project_name: unsay

env:
  - CGO_ENABLED=0

builds:
  - &build
    id: unsay-relay
    binary: unsay-relay
    main: ./relay/cmd/unsay-relay
    env: [GOWORK=off]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/unsay/unsay/shared/version.stamped={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
  - <<: *build
    id: unsayctl
    binary: unsayctl
    main: ./relay/cmd/unsayctl
  - <<: *build
    id: unsay
    binary: unsay
    main: ./plugin/cmd/unsay
    # ARMv6 code runs on every Raspberry Pi.
    targets: [linux_amd64, linux_arm64, linux_arm_6, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    hooks:
      post:
        - cmd: go run ./bundle -binary "{{ .Path }}" -os {{ .Os }} -version {{ .Version }} -out ../dist/unsay_{{ .Version }}_{{ .Os }}_{{ .Arch }}.mcpb
          dir: scripts

archives:
  - name_template: "unsay_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    allow_different_binary_count: true
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, docs/*, skill/unsay/SKILL.md]

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: dist/*.mcpb

snapshot:
  version_template: "{{ incpatch .Version }}-dev.g{{ .ShortCommit }}"

changelog:
  disable: true

release:
  disable: true
