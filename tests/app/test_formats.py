"""A forked worker reads the formats whose libraries it has preloaded."""

from tests.app.rig import comments
from tests.github.test_formats import as_workbook_and_cases


def test_a_workbook_and_cases_are_counted(shared):
    pull = shared.hub.hosted().open_pull(as_workbook_and_cases())
    shared.tell(pull).settle()
    assert "298" in comments(pull)[0]
