"""`govbot check` for a commit hook: a change that is only pending may be committed, since its results come later."""

import sys

from govbot.cli._options import EXIT_STATUS
from govbot.main import main

if __name__ == "__main__":
    sys.argv.insert(1, "check")
    main(exit_zero_for=[EXIT_STATUS["pending"]])
