"""Retakes the pictures in docs/images: the comments that `govbot action` posts to the tests' fake GitHub.

It needs Chromium, and the fonts Noto Sans and Noto Color Emoji.
Run it from the repository's root: python -m benchmarks.pictures
"""

import os
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from cmarkgfm import Options, github_flavored_markdown_to_html

from benchmarks.measure import GOVBOT, run
from tests.github import sample
from tests.github.fake.hub import Hub
from tests.github.workflow import Step

WIDTH = 900
PAGE = """<!doctype html><meta charset="utf-8"><style>
body {margin: 0; padding: 12px; font: 14px/1.5 "Noto Sans", "Noto Color Emoji", sans-serif; color: #1f2328}
main, header {border: 1px solid #d1d9e0; padding: 8px 16px}
header {background: #f6f8fa; border-radius: 6px 6px 0 0; border-bottom: 0}
main {border-radius: 0 0 6px 6px}
code {font: 85% "DejaVu Sans Mono", monospace; background: #818b981f; padding: .2em .4em; border-radius: 6px}
sub {line-height: 0} ul {padding-left: 2em} li + li {margin-top: .25em} details {margin: 8px 0}
table {border-collapse: collapse} td, th {border: 1px solid #d1d9e0; padding: 6px 13px}
tbody tr:nth-child(even) {background: #f6f8fa}
</style><body onload="document.title = document.body.offsetHeight">
<header><b>github-actions</b> commented</header><main>COMMENT</main>"""


def failing(repo):
    """Deletes the rows of one group that the model fails, and calls that a patch."""
    hard = {row["id"] for row in sample.ROWS[270::4]}
    kept = [row for row in sample.ROWS if row["id"] not in hard]
    before = sample.results(wrong=lambda n, row: row["id"] in hard or (n < 270 and n % 11 == 0))
    repo.upload(repo.tip(), {"results.jsonl": before})
    pull = repo.open_pull(sample.dataset("1.0.1", kept)).approve("ada")
    repo.upload(pull.head, {"results.jsonl": sample.results(kept, lambda n, row: 30 < n < 270 and n % 11 == 0)})
    return pull


def pending(repo):
    return repo.open_pull(sample.MAJOR).approve("cy")


def passing(repo):
    pull = repo.open_pull(sample.PATCH).approve("ada")
    repo.upload(pull.head, {"results.jsonl": sample.results()})
    return pull


def chromium(page, height, *options):
    command = ["chromium", "--headless", "--no-sandbox", "--hide-scrollbars", "--force-device-scale-factor=2"]
    command += [f"--user-data-dir={page.parent / 'profile'}", f"--window-size={WIDTH},{height}", *options]
    return subprocess.run([*command, page.as_uri()], check=True, capture_output=True, text=True).stdout


def photograph(comment, page, picture):
    html = github_flavored_markdown_to_html(comment, Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_HARDBREAKS)
    page.write_text(PAGE.replace("COMMENT", html), encoding="utf-8")
    height = re.search(r"<title>(\d+)", chromium(page, 600, "--dump-dom"))[1]
    chromium(page, height, f"--screenshot={picture.resolve()}")


def main():
    for name, open_pull in {"comment": failing, "comment-pending": pending, "comment-pass": passing}.items():
        with TemporaryDirectory() as scratch, Hub(Path(scratch, "hub"), strict=False) as hub:
            repo = sample.hosted(hub)
            repo.commit(sample.policy(reviews={"roles": {"research": ["@ada"], "ml": ["@bo"]}}))
            step = Step(Path(scratch, "run"), open_pull(repo))
            run([GOVBOT, "action"], step.workspace, os.environ | step.env)
            photograph(step.comment, Path(scratch, "comment.html"), Path(f"docs/images/{name}.png"))
            print(f"docs/images/{name}.png: {step.state}")


if __name__ == "__main__":
    main()
