# The policy says which folders are datasets, so both hooks look at the repository and take no file names.
- id: govbot-fix
  name: govbot fix
  description: Set the version, date, figures and changelog entry that a change to a dataset needs.
  entry: govbot fix
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]

- id: govbot-check
  name: govbot check
  description: Refuse a commit that fails govbot's rules. One that only waits for results goes through.
  entry: python -P -m govbot.hook
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
