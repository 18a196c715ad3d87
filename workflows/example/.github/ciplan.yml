# Settings of the synthetic example. All of them are optional.
github-plan: enterprise
budgets:
  max-cost-increase: 10%
  require:
    - CI passed
