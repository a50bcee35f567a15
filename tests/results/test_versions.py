"""Results belong to a version: the base is scored as the head is, on its rows."""

from math import isnan

import pytest

from builders import FOLDER, SOUND, jsonl
from govbot.dataset.folder import Folder
from govbot.pipeline.results_routing import files_of
from govbot.repo.repository import Repository
from govbot.repo.trees import Tree
from govbot.results.grouping import Grouping, MetricFields
from govbot.results.scoring import score_version
from govbot.results.select import select_results
from govbot.results.slice_report import ForOtherVersion
from govbot.row_engine.count import count_rows
from govbot_rules.config.policy import Policy

POLICY = Policy.parse(
    {"metrics": {"right": {"fail_gap": 10}, "turkish": {"column": "right", "where": {"language": "tr"}}}}
)
ROWS = SOUND.rows
FAILING = ROWS[:20]


@pytest.fixture
def versions(project):
    """The base's and the head's rows. The head removes the rows that fail, and keeps the base's results."""
    results = jsonl({"id": row["id"], "right": row not in FAILING} for row in reversed(ROWS))
    project.change(SOUND, SOUND.next("1.1.0", rows=ROWS[20:]), others={f"{FOLDER}/results.jsonl": results})
    project.write({f"{FOLDER}/results.jsonl": results})
    project.commit()
    repository = Repository(project.path)

    def read(ref):
        source = Folder(Tree(repository, repository.commit(ref)), FOLDER).source()
        return Grouping(source, count_rows(source, observers=lambda *_, **__: [MetricFields(POLICY.metrics.values())]))

    return read("main"), read("HEAD")


def test_the_bases_committed_results_are_scored_on_the_bases_rows(versions):
    base, head = versions
    files = select_results(None, base.source).files
    before, after = score_version(base, "1.0.0", files, POLICY), score_version(head, "1.1.0", files, POLICY)
    assert (before.summed.metrics["right"].overall.value, before.summed.unknown_rows) == (0.9, 0)
    assert (after.summed.metrics["right"].overall.value, after.summed.unknown_rows) == (1, 20)
    assert list(before.by_row["right"]) == [0] * 20 + [1] * 180
    assert [not isnan(score) for score in before.by_row["turkish"]] == [row["language"] == "tr" for row in ROWS]


def test_a_finished_report_gives_sums_only_and_only_for_its_version(versions, tmp_path):
    base, head = versions
    (tmp_path / "report.json").write_text('{"dataset_version": "1.0.0", "aggregate": {"right": 0.9}, "slices": []}')
    files = select_results(files_of([tmp_path / "report.json"]), base.source).files
    scores = score_version(base, "1.0.0", files, POLICY)
    assert (scores.summed.metrics["right"].overall.value, scores.by_row) == (0.9, {})
    with pytest.raises(ForOtherVersion):
        score_version(head, "1.1.0", files, POLICY)
