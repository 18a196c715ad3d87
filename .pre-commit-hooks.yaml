- id: ciplan-check
  name: ciplan check
  description: Says what the staged workflows do to cost, wait and checks, and holds them to budgets
  entry: packaging/pre-commit-hook
  language: script
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [commit] # its other name, pre-commit, is refused before pre-commit 3.2, as on Debian 12
