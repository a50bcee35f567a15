"""A file whose bytes did not change is skipped only if both versions read it with equal options."""

from builders import files, jsonl, table
from govbot.formats import ReadOptions, json_rows
from govbot.formats.batches import Batch
from govbot.row_engine import source

ROWS = [{"id": "a", "text": "ışık"}, {"id": "b", "text": "sea"}]


def test_the_same_bytes_in_another_encoding_are_other_rows(project):
    content = {"a.csv": table(ROWS).encode("cp1254")}
    report = project.change(files(content, encoding="cp1254"), files(content, encoding="latin-1")).check()
    assert report.diff == (0, 0, 1)


def test_an_option_that_the_diff_was_never_told_of_cannot_hide_a_major_change(project, monkeypatch):
    class WithRename(ReadOptions, frozen=True, kw_only=True):
        text_field: bytes

    real_init, real_read = source.Source.__init__, json_rows.read_json_lines

    def init(self, *args, **kwargs):
        real_init(self, *args, **kwargs)
        # The manifest has no key for the new option, so `pair_similar` stands in for one.
        self.options = WithRename(text_field=b"body" if self.manifest.pair_similar == 99 else b"text")

    def read(file, stream, options):
        def renamed(batch):
            return Batch(
                batch.file, [record.replace(b"text", options.text_field) for record in batch.records], batch.lines
            )

        reading = real_read(file, stream, options)
        return reading._replace(batches=map(renamed, reading.batches))

    monkeypatch.setattr(source.Source, "__init__", init)
    monkeypatch.setattr("govbot.formats._reader_named", lambda name: read)
    content = {"a.jsonl": jsonl(ROWS)}
    report = project.change(files(content, pair_similar=100), files(content, pair_similar=99)).check()
    assert report.required == "major"
