"""What the fork server imports once, so that no check pays for it. Not Arrow, which starts threads."""

import gc
from importlib import import_module

for module in "app.capped", "app.work", "cli", "dataset.card", "dataset.formats.csv_rows", "dataset.formats.yaml_rows":
    import_module(f"govbot.{module}")

gc.freeze()
gc.set_threshold(200_000, 50, 50)  # as for the command line
