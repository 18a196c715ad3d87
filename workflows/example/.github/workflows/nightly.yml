# Synthetic: runs every night, whether or not main has changed.
name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"

jobs:
  build:
    uses: ./.github/workflows/build.yml
    with:
      mode: production

  soak:
    needs: build
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest]
    steps:
      - uses: actions/checkout@v4
      - name: Install
        run: npm ci
      - name: Soak
        run: npm run soak
