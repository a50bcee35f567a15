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

    # Outside the workspace, and with -I, so that Python imports nothing from the checkout.
    - id: install
      name: Install govbot
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        STATUS_TOKEN: ${{ inputs.github-token }}
      run: |
        export -n STATUS_TOKEN # pip and what it builds do not get it
        trap 'GITHUB_TOKEN="$STATUS_TOKEN" "$PYTHON" -I "$GITHUB_ACTION_PATH/bot/govbot/github/not_installed.py"' ERR
        "$PYTHON" -I -m venv --clear govbot-venv
        if [ "$RUNNER_OS" = Windows ]; then bin=Scripts; else bin=bin; fi
        python="$RUNNER_TEMP/govbot-venv/$bin/python"
        "$python" -I -m pip install --quiet --disable-pip-version-check --no-compile "$GITHUB_ACTION_PATH"
        echo "python=$python" >> "$GITHUB_OUTPUT"

    - id: govbot
      name: Run govbot
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        GOVBOT_TEAMS_TOKEN: ${{ inputs.teams-token }}
        RESULTS: ${{ inputs.results }}
        BASE_RESULTS: ${{ inputs.base-results }}
      run: |
        set -- action
        while read -r line; do
          if [ -n "$line" ]; then set -- "$@" "--results=$line"; fi
        done <<< "${RESULTS//$'\r'/}"
        while read -r line; do
          if [ -n "$line" ]; then set -- "$@" "--base-results=$line"; fi
        done <<< "${BASE_RESULTS//$'\r'/}"
        exec "$PYTHON" -I -c 'from govbot.main import main; main()' "$@"
