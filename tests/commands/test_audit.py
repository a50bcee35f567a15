import hashlib
import html
import re
import shutil
import subprocess

import pytest

from builders import FOLDER, MANIFEST, SOUND, Report, jsonl
from govbot.pipeline.check import today

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
MARKUP = "<img src=x onerror=alert(1)>"
WAIVER = {
    "rule": "pairwise-minimum",
    "subject": "channel=chat,language=de",
    "reason": f"Soon {MARKUP}",
    "expires": "2099-01-01",
}


@pytest.fixture
def page(project, tmp_path):
    kept = [row for i, row in enumerate(SOUND.rows) if i < 24 or (row["language"], row["channel"]) != ("de", "chat")]
    rows = [row | {"kind": MARKUP, "ada": row["label"], "bob": row["label"]} for row in kept]
    manifest = MANIFEST | {
        "axes": MANIFEST["axes"] | {"kind": {}},
        "text": ["text"],
        "labels": {"label": {"raters": ["ada", "bob"]}},
    }
    results = jsonl({"id": row["id"], "label_accuracy": int(i % 10 > 0)} for i, row in enumerate(rows))
    dataset = SOUND.but(
        rows=rows,
        manifest=manifest,
        day=today(),
        limitations=f"- `{MARKUP}` is rare.",
        extra={"results.jsonl": results},
    )
    project.start(dataset, {"waivers": [WAIVER]})
    assert Report(project.run("audit", "--format", "json", "--html", tmp_path / "audit.html")).verdict == "pass"
    return tmp_path / "audit.html"


def words_of(source):
    return " ".join(html.unescape(re.sub(r"<style>.*?</style>|<[^>]*>", " ", source, flags=re.DOTALL)).split())


def test_the_page_has_the_evidence_and_no_row(project, page):
    source = page.read_text(encoding="utf-8")
    text = words_of(source)
    digest = hashlib.sha256((project.path / FOLDER / "rows.jsonl").read_bytes()).hexdigest()
    expected = [
        project.git("rev-parse", "HEAD"),
        digest,
        "support 1.0.0",
        "de 28 25% 15.7% ▼ -9.3",
        "de ▼3 25",
        "95% interval",
    ]
    expected += [
        f"{MARKUP} is rare.",
        f"Soon {MARKUP} 2099-01-01",
        "First release.",
        "raw agreement 100.0%",
        "0 extra copies",
    ]
    expected += ["Article 10(3)", "MEASURE 2.3", "MAP 5.1", "DPIA", "does not show or claim compliance"]
    assert [phrase for phrase in expected if phrase not in text] == []
    assert "about order" not in source and "uncommitted" not in source
    assert not re.search(r"<(img|script|link|iframe)|url\(|@import|https?:", source)


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_a_browser_shows_and_prints_it(page, tmp_path):
    options = ["--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={tmp_path / 'profile'}"]
    options += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--enable-logging=stderr"]

    def browse(option):
        return subprocess.run(
            [BROWSER, *options, option, page.as_uri()], capture_output=True, encoding="utf-8", timeout=120, check=True
        )

    shown = browse("--dump-dom")
    assert (
        shown.stdout.count('<table class="heat">') == 3 and shown.stdout.count("<circle") == 6 + 1
    )  # slices, and the chart
    # The page's own policy forbids every request, and the browser logs each one that it refuses.
    assert "<img" not in shown.stdout and "CONSOLE" not in shown.stderr
    browse(f"--print-to-pdf={tmp_path / 'audit.pdf'}")
    assert 2 <= len(re.findall(rb"/Type /Page\b", (tmp_path / "audit.pdf").read_bytes())) <= 5


def test_an_old_card_an_unreadable_dataset_and_uncommitted_files_still_get_a_page(project, tmp_path):
    project.start().write({"datasets/broken/rows.jsonl": "{secret"})
    report = Report(project.run("audit", "--format", "json", "--html", tmp_path / "new/audit.html"))
    assert {("card-age", "error"), ("dataset-readable", "error")} <= report.findings
    text = words_of((tmp_path / "new/audit.html").read_text(encoding="utf-8"))
    assert "FAIL" in text and "rows.jsonl (uncommitted)" in text and "secret" not in text


def test_a_repository_without_datasets_or_commits(project, tmp_path):
    assert project.run("audit", "--html", tmp_path / "audit.html").exit_code == 0
    assert "has no dataset" in (tmp_path / "audit.html").read_text(encoding="utf-8")
