"""What the policy and the manifest accept, and what they mean."""

import pytest

from govbot_rules.config.manifest import Label, Manifest
from govbot_rules.config.policy import Policy
from govbot_rules.config.settings import InvalidKey


@pytest.mark.parametrize(
    "given",
    [
        {"metrics": {"m": {"scale": [1, 1]}}},
        {"metrics": {"m": {"scale": [1, 5], "equals": "a"}}},
        {"reviews": {"roles": {"ml": ["@ada", "bo"]}}},
        {"datasets": ["a", "../b"]},
    ],
)
def test_an_incoherent_policy(given):
    with pytest.raises(InvalidKey):
        Policy.parse(given)


def test_what_a_manifest_means():
    def meaning(pairwise):
        return Manifest.parse({"axes": {"a": {"pairwise": pairwise}, "b": {}}}).meaning()["axes"]["a"]["pairwise"]

    assert [meaning(pairwise) for pairwise in (True, False, {"except": "b"})] == [True, False, {"except": ["b"]}]
    assert [Label.parse({"source": source, "raters": "a"}).human_raters for source in ("human", "model")] == [
        ("a",),
        (),
    ]
