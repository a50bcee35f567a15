"""The spreadsheet recipe in the docs, run as it is written."""

import re
import shlex
from pathlib import Path

import pandas

from builders import sound_rows

PAGE = (Path(__file__).parents[2] / "docs/recipes.md").read_text(encoding="utf-8")


def test_the_recipe_adopts_a_workbook_and_releases_a_deletion(project):
    recipe = PAGE.partition("## A spreadsheet\n")[2].partition("\n## ")[0]
    adopt, release = re.findall(r"(?s)```sh\n(.*?)```", recipe)
    workbook = project.path / re.search(r"`(\S+\.xlsx)`", recipe)[1]
    workbook.parent.mkdir(parents=True)

    def follow(commands, rows):
        pandas.DataFrame(rows).to_excel(workbook, index=False)
        runs = [project.run(*shlex.split(command)[1:]) for command in commands.splitlines()]
        assert [run.output for run in runs if run.exit_code] == []
        return runs[0].stdout

    project.commit()
    follow(adopt, sound_rows(40))
    project.commit().switch("-c", "change")
    assert "r000" in follow(release, sound_rows(40)[:0:-1])
    assert (project.check().diff, project.check().verdict) == ((0, 1, 0), "pass")
