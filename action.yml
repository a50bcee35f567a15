name: govbot
description: A required check for evaluation datasets kept in git, with row diff, semver, representation, slices and reviews.
branding:
  icon: check-square
  color: green

inputs:
  github-token:
    description: Reads the repository, and writes the comment and the commit status.
    default: ${{ github.token }}
  teams-token:
    description: Reads the members of the teams that roles and CODEOWNERS name, which the workflow's own token cannot.
    default: ""
  results:
    description: Evaluation results in the workspace, one [DATASET=]PATH a line. By default they come from the slice-report artifact, else from the committed file.
    default: ""
  base-results:
    description: The base's results, in the same form, to compare scores with. By default they come from the base's slice-report artifact, else from its committed file.
    default: ""
  audit:
    description: A path for an HTML page. With it, the Action runs `govbot audit` on the checkout, and checks no pull request.
    default: ""
  recheck:
    description: With `true`, a push checks the open pull requests into its branch again, and tags nothing. A schedule checks those whose waiver has expired.
    default: "false"
  python-version:
    description: The Python that govbot runs on, 3.11 or later. The job's other steps keep their own.
    default: "3.13"

outputs:
  verdict:
    description: pass, pending, fail, or error if govbot could not run. Empty if there is no open pull request to judge.
    value: ${{ steps.govbot.outputs.verdict }}
  required-bump:
    description: The highest bump that a changed dataset requires, as none, patch, minor or major.
    value: ${{ steps.govbot.outputs.required-bump }}
  report:
    description: The path of the report as JSON.
    value: ${{ steps.govbot.outputs.report }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: cache
      name: Name the cache
      shell: bash
      env:
        BASE_PYTHON: ${{ steps.python.outputs.python-path }}
      run: bash "$GITHUB_ACTION_PATH/action/python.sh" "$GITHUB_ACTION_PATH/action/installer.py" name-cache

    # The cache holds wheels, and each is checked against the lock before it is installed.
    - id: restore
      if: ${{ !cancelled() && steps.cache.outputs.key != '' }}
      uses: actions/cache/restore@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
      continue-on-error: true
      with:
        key: ${{ steps.cache.outputs.key }}
        path: ${{ steps.cache.outputs.path }}

    - id: install
      name: Install govbot
      shell: bash
      env:
        BASE_PYTHON: ${{ steps.python.outputs.python-path }}
      run: bash "$GITHUB_ACTION_PATH/action/python.sh" "$GITHUB_ACTION_PATH/action/installer.py" install

    - id: not-installed
      name: Take back a passing status
      if: ${{ !cancelled() && steps.python.outcome == 'success' && steps.install.outcome != 'success' }}
      shell: bash
      env:
        BASE_PYTHON: ${{ steps.python.outputs.python-path }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
      run: bash "$GITHUB_ACTION_PATH/action/python.sh" "$GITHUB_ACTION_PATH/bot/govbot/github/not_installed.py"

    - id: govbot
      name: Run govbot
      shell: bash
      env:
        BASE_PYTHON: ${{ steps.python.outputs.python-path }}
        GOVBOT_PYTHON: ${{ steps.install.outputs.python }}
        AUDIT: ${{ inputs.audit }}
        RECHECK: ${{ inputs.recheck }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        GOVBOT_TEAMS_TOKEN: ${{ inputs.teams-token }}
        RESULTS: ${{ inputs.results }}
        BASE_RESULTS: ${{ inputs.base-results }}
      run: |
        if [ -n "$AUDIT" ]; then set -- audit "--html=$AUDIT"; else set -- action; fi
        if [ -z "$AUDIT" ] && [ "$RECHECK" = true ]; then set -- "$@" --recheck; fi
        while read -r line; do
          if [ -n "$line" ]; then set -- "$@" "--results=$line"; fi
        done <<< "${RESULTS//$'\r'/}"
        while read -r line; do
          if [ -n "$line" ]; then set -- "$@" "--base-results=$line"; fi
        done <<< "${BASE_RESULTS//$'\r'/}"
        exec bash "$GITHUB_ACTION_PATH/action/python.sh" "$GITHUB_ACTION_PATH/action/installer.py" run "$@"

    - id: fill
      name: Fill the cache
      if: ${{ !cancelled() && steps.cache.outputs.key != '' && steps.install.outcome == 'success' && steps.restore.outputs.cache-hit != 'true' }}
      continue-on-error: true
      shell: bash
      env:
        BASE_PYTHON: ${{ steps.python.outputs.python-path }}
      run: bash "$GITHUB_ACTION_PATH/action/python.sh" "$GITHUB_ACTION_PATH/action/installer.py" fill-cache

    - id: save
      if: ${{ !cancelled() && steps.fill.outputs.filled == 'true' }}
      uses: actions/cache/save@0057852bfaa89a56745cba8c7296529d2fc39830 # v4.3.0
      continue-on-error: true
      with:
        key: ${{ steps.cache.outputs.key }}
        path: ${{ steps.cache.outputs.path }}
