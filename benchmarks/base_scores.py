"""How often `regression` and `score-inflation` fire, on a real repository and simulated results."""

import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from benchmarks.data import git
from govbot.formats import Input
from govbot.pipeline.check import Request, examine, today
from govbot.repo.repository import Repository
from govbot.results.baseline import gather_baseline
from govbot.results.files import ResultFiles
from govbot.results.grouping import Grouping
from govbot.results.select import gather_results
from govbot_rules.case import Case
from govbot_rules.engine import judge_dataset


class Change:
    """A dataset with these groups, from which a change deletes some rows. It is read once, and judged many times."""

    def __init__(self, members: Mapping[tuple[str, str], list[int]], rows: int, deleted: Sequence[int]) -> None:
        records = [{"id": f"r{row}", "slice_tags": {}} for row in range(rows)]
        for (axis, group), positions in members.items():
            for row in positions:
                records[row]["slice_tags"][axis] = group
        self._gone = set(deleted)
        with TemporaryDirectory() as scratch:
            root = Path(scratch)
            (folder := root / "datasets/golden").mkdir(parents=True)
            (folder / "dataset.yml").write_text("id: id\n")
            lines = [json.dumps(record) + "\n" for record in records]
            (folder / "rows.jsonl").write_text("".join(lines))
            for command in ("init", "--initial-branch=main"), ("add", "--all"), ("commit", "--message", "Start"):
                git(root, *command)
            (folder / "rows.jsonl").write_text("".join(line for row, line in enumerate(lines) if row not in self._gone))
            (folder / "NOTES.md").write_text("So that the dataset is checked even if no row goes.\n")
            with closing(Repository(root)) as repository:
                (self._dataset,) = examine(repository, Request(base="main"), keep_rows=True).datasets

    def subjects(self, rule: str, metric: str, before: Sequence[float], after: Sequence[float]) -> set[str | None]:
        """What a rule finds, given each row's score in the base's results and in the head's."""
        reading, case = self._dataset.reading, self._dataset.case
        head = Grouping(reading.head, reading.counted)
        results, scores = gather_results(_files(metric, after, self._gone), head, None, case.policy, None)
        supplied = partial(_files, metric, before)
        baseline, hints = gather_baseline(supplied, reading, case.facts, head, scores, case.policy)
        assert scores and baseline and baseline.paired, hints
        case = Case(replace(case.facts, results=results, baseline=baseline), case.policy)
        return {finding.subject for finding in judge_dataset(case, today(), ["golden"], only=[rule])}


def _files(metric: str, scores: Sequence[float], gone: set[int] | tuple[()] = ()) -> ResultFiles:
    lines = (f'{{"id": "r{row}", "{metric}": {score:.4f}}}\n' for row, score in enumerate(scores) if row not in gone)
    content = "".join(lines).encode()
    return ResultFiles([Input("results.jsonl", partial(BytesIO, content), content.__len__)], "a simulation")
