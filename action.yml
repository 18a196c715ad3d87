name: ciplan
description: Says what a change to your workflows does to cost, wait and checks, and holds it to budgets
branding:
  icon: bar-chart-2
  color: blue

inputs:
  max-cost-increase:
    description: The most that the monthly cost may rise, such as 10% or 50usd; one a line
  max-cost:
    description: The most that a month may cost, such as 500usd
  max-wait-increase:
    description: The most that the wait may rise, such as p50=10% or p90=2m; one a line
  max-wait:
    description: The longest wait, such as p90=20m; one a line
  max-jobs:
    description: The most jobs that one event may start
  require:
    description: Checks that pull requests must go on reporting; one a line
  if-no-history:
    description: Whether to fail or warn if a budget needs history and there is none
    default: fail
  warn-only:
    description: If true, says what is over budget but passes
    default: 'false'
  base:
    description: The revision to compare with; by default the target branch, or the commit before a push
  comment:
    description: If true, keeps one comment on the pull request up to date
    default: 'true'
  token:
    description: Reads the history of runs and missing commits, and writes the comment
    default: ${{ github.token }}
  working-directory:
    description: Where the repository is checked out
    default: .

outputs:
  passed:
    description: Whether the change is within every budget and blocks nothing
    value: ${{ steps.check.outputs.passed }}
  verdict:
    description: The result in one line
    value: ${{ steps.check.outputs.verdict }}
  changed:
    description: Whether the workflows differ from the base
    value: ${{ steps.check.outputs.changed }}
  cost-before-usd:
    description: The cost at the base
    value: ${{ steps.check.outputs.cost-before-usd }}
  cost-after-usd:
    description: The cost with the change
    value: ${{ steps.check.outputs.cost-after-usd }}
  cost-change-usd:
    description: The change in cost
    value: ${{ steps.check.outputs.cost-change-usd }}
  cost-change-percent:
    description: The change in cost, as a percentage
    value: ${{ steps.check.outputs.cost-change-percent }}
  wait-p50-change-seconds:
    description: The change in the median wait
    value: ${{ steps.check.outputs.wait-p50-change-seconds }}
  wait-p90-change-seconds:
    description: The change in the 90th percentile of the wait
    value: ${{ steps.check.outputs.wait-p90-change-seconds }}
  checks-removed:
    description: The checks that pull requests no longer report
    value: ${{ steps.check.outputs.checks-removed }}

# Caches are saved by steps of their own, since actions/cache saves nothing when a job fails.
# Inputs reach the scripts through the environment alone, so that none is ever read as a command.
runs:
  using: composite
  steps:
    - name: Name the caches
      id: keys
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/keys"'
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }} # after a `uses` step, it names that action

    - name: Restore ciplan
      id: program
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.keys.outputs.prefix }}
        key: ${{ steps.keys.outputs.program }}

    - name: Install ciplan
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/install"'
      env:
        CIPLAN_PREFIX: ${{ steps.keys.outputs.prefix }}
        CIPLAN_RELEASES: ${{ steps.keys.outputs.releases }}

    - name: Save ciplan
      if: steps.program.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.keys.outputs.prefix }}
        key: ${{ steps.keys.outputs.program }}

    - name: Restore the history
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ inputs.working-directory }}/.ciplan
        key: ${{ steps.keys.outputs.history }}
        restore-keys: ciplan-history-

    - name: Fetch new runs
      id: fetch
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/fetch"'
      working-directory: ${{ inputs.working-directory }}
      env:
        GH_TOKEN: ${{ inputs.token }}

    - name: Save the history
      if: steps.fetch.outputs.changed == 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ inputs.working-directory }}/.ciplan
        key: ${{ steps.keys.outputs.history }}

    - name: Check
      id: check
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/check"'
      working-directory: ${{ inputs.working-directory }}
      env:
        MAX_COST_INCREASE: ${{ inputs.max-cost-increase }}
        MAX_COST: ${{ inputs.max-cost }}
        MAX_WAIT_INCREASE: ${{ inputs.max-wait-increase }}
        MAX_WAIT: ${{ inputs.max-wait }}
        MAX_JOBS: ${{ inputs.max-jobs }}
        REQUIRE: ${{ inputs.require }}
        IF_NO_HISTORY: ${{ inputs.if-no-history }}
        WARN_ONLY: ${{ inputs.warn-only }}
        BASE: ${{ inputs.base }}
        TARGET_COMMIT: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
        TARGET_BRANCH: ${{ github.event.pull_request.base.ref }}
        PROPOSED_COMMIT: ${{ github.event.pull_request.head.sha }}
        IS_MERGED: ${{ github.event.pull_request.merged }}
        PUSHED_REF: ${{ github.event.ref || github.ref }}
        PUSHED_ONTO: ${{ github.event.before }}
        FIRST_PUSHED: ${{ github.event.commits[0].id }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        GH_TOKEN: ${{ inputs.token }}

    - name: Comment
      if: inputs.comment == 'true' && github.event.pull_request.number
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action/comment"'
      env:
        GH_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        SUMMARY: ${{ steps.check.outputs.summary }}
        IS_NEWS: ${{ steps.check.outputs.changed == 'true' || steps.check.outputs.passed != 'true' }}

    - name: Pass or fail
      shell: bash
      run: exit "$STATUS"
      env:
        STATUS: ${{ steps.check.outputs.status }}
