"""The one check that the command, the Action, the App and the Python API all run."""
