"""`govbot check` for a commit hook: a change that is only pending may be committed, since its results come later."""

import sys

from govbot.cli import main
from govbot.cli._options import EXIT_STATUS

if __name__ == "__main__":
    sys.argv.insert(1, "check")
    try:
        main()
    except SystemExit as stop:
        sys.exit(0 if stop.code == EXIT_STATUS["pending"] else stop.code)
