# Synthetic: runs twice for each commit of a pull request, and is never cancelled.
name: Security

on: [push, pull_request]

jobs:
  scan:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - name: Scan
        run: npm run scan

  licences:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v4
      - name: Check licences
        run: npm run licences
