"""The GitHub App.

`webhook` turns each delivery into a task and stores it in the `queue`. A `worker` takes it from there, and calls
`run_task` in a separate process, under the time, memory and disk `limits`.
"""
