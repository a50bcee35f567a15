"""Which cells exist, and how many are listed."""

import pytest

from builders import SOUND
from govbot_rules.analysis.cells import thin_cells
from govbot_rules.config.manifest import Pairing
from govbot_rules.config.policy import Policy
from govbot_rules.facts.dataset import AxisFacts, Profile

ROWS = SOUND.rows


def test_an_empty_group_has_cells_unless_its_target_is_0(project):
    rows = [row | {"tone": "calm" if i > 1 else "rare"} for i, row in enumerate(ROWS)]
    axes = {"channel": {}, "tone": {"targets": {"calm": 99, "empty": 1, "none": 0, "rare": 0}}}
    report = project.change(None, SOUND.but(rows=rows, manifest={"axes": axes})).check()
    assert {cell["groups"]["tone"] for cell in report.dataset["pairwise"]} == {"empty", "rare"}
    assert report.of("representation") == []


@pytest.mark.parametrize(
    ("groups", "most_thin", "listed"),
    [(200, None, True), (201, None, False), (1000, 10**7, True), (1001, 10**7, False)],
)
def test_exactly_the_most_cells_are_checked(monkeypatch, groups, most_thin, listed):
    if most_thin:
        monkeypatch.setattr("govbot_rules.analysis.cells.MOST_THIN_CELLS", most_thin)

    def axis(name, n):
        shape = {"title": None, "targets": {}, "valued": 0, "closed": True, "multi": False, "stray": False}
        return AxisFacts(name=name, counts=dict.fromkeys(map(str, range(n)), 0), pairing=Pairing(), column=[], **shape)

    profile = Profile(rows=0, id=(), axes={"a": axis("a", 1000), "b": axis("b", groups)}, sizes=[], faults={})
    assert (thin_cells(profile, Policy.parse({}).pairwise) is not None) == listed
