import io
import zipfile

import pytest

from govbot.github.archives import results_in


@pytest.mark.parametrize(
    "names, chosen",
    [
        (["other/results.jsonl"], []),
        (["golden-v2.jsonl"], []),
        (["golden/results.jsonl", "other/results.jsonl", "results.jsonl"], ["golden/results.jsonl"]),
        (["samples_golden_1.jsonl", "samples_other_1.jsonl", "results_1.json"], ["samples_golden_1.jsonl"]),
        (["golden-results.jsonl", "other-results.jsonl"], ["golden-results.jsonl"]),
        (["baseline/golden.jsonl", "results.jsonl"], ["results.jsonl"]),
        (["a.jsonl", "another.jsonl"], ["a.jsonl", "another.jsonl"]),
    ],
)
def test_a_dataset_never_gets_anothers_results(names, chosen):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in names:
            archive.writestr(name, "{}")
    assert [file.path for file in results_in(content, "golden", ["golden", "golden-v2", "other"])] == chosen
