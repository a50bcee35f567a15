"""What `govbot tag` prints."""

from collections.abc import Iterator

from govbot.commands.tag import Tagging
from govbot.render.terminal import plain
from govbot_rules.core.text import count


def lines(done: Tagging) -> Iterator[str]:
    """The tags that were made and pushed. Notices and errors are left to the caller."""
    yield from (f"Tagged {plain(name)} at {commit[:8]}" for name, commit in done.created.items())
    yield from (f"Pushed {plain(name)}" for name in done.pushed)
    if not (done.created or done.pushed or done.errors):
        yield f"Nothing to tag: {count(len(done.sound), 'version has its tag', 'versions have their tags')}."
