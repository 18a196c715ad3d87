# Publishes the release for a tag such as v1.0.0; see docs/install.md.
name: release
on:
  push:
    tags: ['v*']

permissions:
  contents: read

jobs:
  archive:
    strategy:
      matrix:
        include:
          # The archive needs a C library as new as the one that it is built on.
          - {runner: ubuntu-24.04, container: 'ubuntu:22.04'}
          - {runner: ubuntu-24.04-arm, container: 'ubuntu:22.04'}
          - {runner: macos-15-intel, container: ''}
          - {runner: macos-15, container: ''}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: scripts/need-packages build
      - if: runner.os == 'macOS'
        run: brew install pkgconf libyaml cjson gsl utf8proc
      - run: make release
      - name: Try the archive
        run: |
          tar -xzf build/release/*.tar.gz -C "$RUNNER_TEMP" --strip-components=1
          test "$("$RUNNER_TEMP/bin/ciplan" --version)" = "ciplan ${GITHUB_REF_NAME#v}"
          "$RUNNER_TEMP/bin/ciplan" -C workflows/example diff --drop '*macos*@pull_request'
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.runner }}
          path: build/release/*.tar.gz

  publish:
    needs: archive
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: build/release
          merge-multiple: true
      - run: make formula
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes build/release/*
        env:
          GH_TOKEN: ${{ github.token }}
