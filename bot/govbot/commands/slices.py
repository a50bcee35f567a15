"""`govbot slices`: scores per-example results by slice, for `slice-report.json`."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from govbot.base.errors import CannotRun, Unreadable
from govbot.commands.dataset_choice import choose_dataset, refuse_dataset_file, require_readable
from govbot.commands.editing.atomic_write import write_all, write_output
from govbot.dataset.folder import Folder
from govbot.pipeline.check import today
from govbot.pipeline.facts import Subject, gather
from govbot.pipeline.results_routing import files_of
from govbot.repo.repository import Repository
from govbot.results.files import reading_ahead
from govbot.results.grouping import Grouping
from govbot.results.select import gather_results
from govbot.results.supplied import Supplied
from govbot.row_engine.layout import SLICE_REPORT, results_among
from govbot.scope.change import scope_of_audit
from govbot_rules.case import Case
from govbot_rules.config.policy import Policy
from govbot_rules.core.findings import Finding
from govbot_rules.core.text import code
from govbot_rules.engine import judge_dataset, summarise
from govbot_rules.report import DatasetReport, SliceReport


class SliceScores(Struct, frozen=True, kw_only=True):
    """A dataset's slice report, and what the rules say about it."""

    report: SliceReport
    summary: DatasetReport
    findings: tuple[Finding, ...]
    folder: Folder
    output: Path | None  # None for `slice-report.json` in the dataset's folder

    @property
    def has_failing_flag(self) -> bool:
        """Whether a flag fails under the policy: not if `disparate-impact` is off, only warns or is waived."""
        return any((finding.rule, finding.level) == ("disparate-impact", "error") for finding in self.findings)

    def save(self, content: bytes) -> str:
        """Writes the report's JSON, and returns the path to show the user."""
        if self.output:
            write_output(self.output, content)
        else:
            write_all({_default_output(self.folder): content})
        return str(self.output or self.folder.at(SLICE_REPORT))


def score_slices(
    repository: Repository,
    supplied: Sequence[Supplied],
    *,
    dataset: str | None = None,
    output: Path | None = None,
    policy_file: Path | None = None,
) -> SliceScores:
    """Scores the results on the working tree's rows. `output` is checked first, and nothing is written yet."""
    scope = scope_of_audit(repository, None, policy_file, None)
    folder = choose_dataset(dataset or supplied[0].dataset, scope)
    if any(file.dataset and choose_dataset(file.dataset, scope) is not folder for file in supplied):
        raise CannotRun("The results are for different datasets. Run `govbot slices` once for each.")
    target = output or _default_output(folder)
    if any(file.path.resolve() == target.resolve() for file in supplied):
        raise CannotRun(f"The report would overwrite the results, {code(target)}. Name another `--output`.")
    refuse_dataset_file(target, scope, is_allowed=lambda holder, name: bool(results_among([name], holder.manifest)))
    case = _case_with_results(folder, scope.policy_for(folder.path), [file.path for file in supplied])
    assert case.slice_report
    findings = tuple(
        judge_dataset(case, today(), scope.waiver_names([folder.path]), only=["disparate-impact", "results"])
    )
    summary = summarise(case, None)
    report = replace(case.slice_report, fingerprint=case.facts.fingerprint)
    return SliceScores(report=report, summary=summary, findings=findings, folder=folder, output=output)


def _default_output(folder: Folder) -> Path:
    return folder.tree.repository.root / folder.at(SLICE_REPORT)


def _case_with_results(folder: Folder, policy: Policy, paths: Sequence[Path]) -> Case:
    with reading_ahead(files_of(paths), folder, policy) as files:
        facts, reading = gather(
            Subject(name="", base=None, head=folder, policy=policy, rows_only=True, fingerprinted=True)
        )
        assert facts.head
        require_readable(facts.head)
        assert reading.head and reading.counted
        scores, _ = gather_results(files, Grouping(reading.head, reading.counted), None, policy, facts.head.number)
    if problem := scores.problem:
        raise Unreadable(problem.message, problem.fix, problem.path or str(paths[0]), problem.line)
    return Case(replace(facts, results=scores), policy)
