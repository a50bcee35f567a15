"""`diff --format html`, in a real browser."""

import html
import json
import re
import shutil
import subprocess

import pytest

from builders import SOUND, edited, sound_rows

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
MARKUP = '</dd></script><img src="x.png" onerror="document.title=1">'

# The page's own policy lets in no other script, so a page around it works its controls.
DRIVER = """<iframe src="diff.html"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, form = page.forms[0];
  const seen = STEPS.map((step) => {
    form.reset();
    for (const [name, value] of Object.entries(step)) {
      const control = form.elements[name];
      const option = [...(control.options ?? [])].find((option) => option.text.startsWith(value + " ("));
      control.value = option ? option.value : value;
    }
    form.elements.search.dispatchEvent(new Event("input", {bubbles: true}));
    const rows = [...page.querySelectorAll("article")].filter((row) => !row.closest("[hidden], details:not([open])"));
    const ids = rows.map((row) => row.querySelector("b").textContent);
    const none = !page.getElementById("none").hidden;
    return {ids, count: form.elements.count.value, none, images: page.images.length};
  });
  document.querySelector("pre").textContent = JSON.stringify(seen);
};
</script>"""


@pytest.fixture
def page(project, tmp_path):
    """One label change, 30 identical edits, one other edit, a removed row and an added one."""
    rows = [row | {"text": row["text"].replace("order", "parcel")} for row in SOUND.rows[:30]] + SOUND.rows[30:]
    rows = edited(edited(rows, 100, label="other"), 101, text=f"Question 101 {MARKUP}")
    project.change(SOUND, SOUND.but(rows=[*rows[:-1], sound_rows(205)[-1]]))
    path = tmp_path / "diff.html"
    path.write_text(project.run("diff", "--format", "html").stdout, encoding="utf-8")
    return path


def test_it_marks_words_and_loads_nothing(page):
    source = page.read_text(encoding="utf-8")
    assert "Question 7 about <del>order</del><ins>parcel</ins> 49" in source
    assert source.index("r100") < source.index("r000") and "r150" not in source
    assert not re.search(r"<(img|link|iframe)|<script src|url\(|@import|https?:", source)


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
def test_the_filters(page, tmp_path):
    german = [f"r{n:03}" for n in (6, 7, 14, 15, 22, 23)]
    steps = [
        ({}, ["r100", "r101", "r199", "r204"], "34 rows"),
        ({"kind": "label changed"}, ["r100"], "1 of 34 rows"),
        ({"kind": "removed"}, ["r199"], "1 of 34 rows"),
        ({"field": "label"}, ["r100"], "1 of 34 rows"),
        ({"group": "language=de"}, [*german, "r199"], "7 of 34 rows"),
        ({"group": "language=de", "field": "text"}, german, "6 of 34 rows"),
        ({"search": "ORDER 49"}, ["r007"], "1 of 34 rows"),
        ({"search": "parcel 49"}, ["r007"], "1 of 34 rows"),
        ({"kind": "added", "field": "text"}, [], "0 of 34 rows"),
    ]
    driver = tmp_path / "driver.html"
    driver.write_text(DRIVER.replace("STEPS", json.dumps([step for step, _, _ in steps])))
    options = ["--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={tmp_path / 'profile'}"]
    options += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND", "--enable-logging=stderr"]
    command = [BROWSER, *options, "--allow-file-access-from-files", "--dump-dom", driver.as_uri()]
    run = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    assert "CONSOLE" not in run.stderr
    seen = json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", run.stdout)[1]))
    assert seen == [{"ids": ids, "count": count, "none": not ids, "images": 0} for _, ids, count in steps]
