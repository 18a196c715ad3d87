# Settings of the synthetic example. All of them are optional.
github-plan: team
budgets:
  max-cost-increase: 10%
  require:
    - CI passed
