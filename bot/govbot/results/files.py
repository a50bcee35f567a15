"""Files of results, which may be read before they are needed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import NamedTuple

from govbot.base.errors import Unreadable
from govbot.base.parallel import aside
from govbot.dataset.folder import Folder
from govbot.formats import Input
from govbot.formats.values import Row
from govbot.results.parse import Page
from govbot.results.reading import read_results
from govbot_rules.config.policy import Policy

_WORTH_A_PROCESS = 1 << 20  # bytes


class ResultFiles(NamedTuple):
    """`origin` is in words, such as "the artifact `slice-report`"."""

    files: Sequence[Input]
    origin: str
    on_disk: bool = False  # so that another process can open them
    ahead: Mapping[tuple[str, ...], Callable[[], Row | list[Page]]] = {}  # by the id that they are being read with


@contextmanager
def reading_ahead(supplied: ResultFiles | None, head: Folder | None, policy: Policy) -> Iterator[ResultFiles | None]:
    """Large results are read on another core, while this one reads the rows."""
    with ExitStack() as running:
        if supplied and supplied.on_disk and head and sum(file.size() for file in supplied.files) > _WORTH_A_PROCESS:
            with suppress(Unreadable):  # it is reported with the rows
                source = head.source()
                read = partial(read_results, supplied.files, source, policy.metrics)
                id_fields = source.id  # known before the fork, since it may take reading rows
                supplied = supplied._replace(ahead={id_fields: running.enter_context(aside(read))})
        yield supplied
