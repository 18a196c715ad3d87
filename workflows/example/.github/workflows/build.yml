# Synthetic: called by ci.yml and nightly.yml.
name: Build

on:
  workflow_call:
    inputs:
      mode:
        type: string
        default: development

jobs:
  bundle:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - name: Install
        run: npm ci
      - name: Bundle
        run: npm run build
        env:
          NODE_ENV: ${{ inputs.mode }}
