"""A required check for evaluation datasets kept in git.

The names in `__all__` are the public API, which docs/python.md describes. Every submodule is private.
"""

from typing import TYPE_CHECKING

__all__ = ["CannotRun", "DatasetReport", "Finding", "Report", "check", "rows"]

if TYPE_CHECKING:
    from govbot.api import CannotRun, DatasetReport, Finding, Report, check, rows
else:

    def __getattr__(name: str) -> object:
        """Loads the API on first use, so that `import govbot` and the command line start instantly."""
        if name not in __all__:
            raise AttributeError(f"module 'govbot' has no attribute {name!r}")
        from govbot import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
