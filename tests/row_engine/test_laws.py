"""Laws of the row engine, on random datasets. The reference is a naive diff of whole lists."""

import gzip
import io
import json
from collections import Counter
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from builders import jsonl, table
from govbot.base import parallel
from govbot.dataset.folder import Folder
from govbot.formats import streams
from govbot.formats.batches import Batch, RowFile
from govbot.formats.values import canonical
from govbot.pipeline.facts import Subject, gather
from govbot.repo.listing import Listing
from govbot.repo.trees import Tree
from govbot.row_engine.count import count_rows
from govbot.row_engine.diff import cancel
from govbot.row_engine.lookup import RowLookup, keys_of
from govbot_rules.analysis.bump import infer_bump
from govbot_rules.config.policy import Policy
from govbot_rules.core.bump_table import BUMPS

POLICY = Policy.parse({})


class Files(Tree):
    """A tree in memory: thousands of commits would take minutes."""

    repository, commit = SimpleNamespace(stores=(), hash_algorithm="sha1", attempt=lambda *_: None), None

    def __init__(self, contents):
        self.contents = {
            f"d/{name}": content.encode() if isinstance(content, str) else content for name, content in contents.items()
        }
        entries = {path: f"100644 blob {content.hex()}" for path, content in self.contents.items()}
        self.entries = Listing(None, None).edited(entries)

    def prefetch(self, paths):
        pass

    def _open_stored(self, path):
        return io.BytesIO(self.contents[path])

    def _stored_size(self, path):
        return len(self.contents[path])


@contextmanager
def tiny_batches():
    sizes = streams._CHUNK, cancel.SAMPLE
    streams._CHUNK, cancel.SAMPLE = 64, 1
    try:
        yield
    finally:
        streams._CHUNK, cancel.SAMPLE = sizes


def judged(before, after, **manifest):
    manifest = {"dataset.yml": json.dumps({"axes": {"g": {"optional": True}}} | manifest)}
    base, head = (Folder(Files(version | manifest), "d") for version in (before, after))
    with tiny_batches():
        facts, _ = gather(Subject(name="d", base=base, head=head, policy=POLICY))
    assert facts.diff, facts.head.problems
    return facts, infer_bump(facts, POLICY)


def counts(facts):
    return facts.diff.added, facts.diff.removed, facts.diff.modified


def respelt(rows):
    """The same rows, of which no record is byte for byte one of `jsonl`'s."""
    return "".join(" " + json.dumps(dict(reversed(row.items()))) + "\n" for row in rows)


scalars = st.sampled_from([None, True, 0, 1, 1.0, "1", "", "a b", "ş"])
values = scalars | st.lists(scalars, max_size=2) | st.dictionaries(st.sampled_from("xy"), scalars, max_size=2)
optional = {"g": st.sampled_from("pq"), "a": values, "b": values}
any_rows = st.lists(st.fixed_dictionaries({}, optional={"id": st.integers(0, 5), **optional}), max_size=12)
cells = st.text('ab ,;"\n|', min_size=1, max_size=6).filter(str.strip)
text_rows = st.lists(st.fixed_dictionaries({"id": cells, "g": cells, "t": cells}), min_size=1, max_size=8)
identities = st.sampled_from([{}, {"id": []}, {"id": "id"}])


@given(any_rows, identities, st.randoms())
def test_reordering_resharding_and_resaving_need_no_bump(rows, identity, chance):
    mixed, cut = chance.sample(rows, len(rows)), chance.randint(0, len(rows))
    after = {"x.json": json.dumps(mixed[:cut], indent=1), "y/z.jsonl.gz": gzip.compress(respelt(mixed[cut:]).encode())}
    for head in {"a.jsonl": jsonl(rows)}, {"a.jsonl": jsonl(mixed)}, after:
        assert judged({"a.jsonl": jsonl(rows)}, head, **identity)[1].reasons == ()


@given(
    text_rows,
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_table_of_texts_is_the_same_however_it_is_saved(rows, separator, newline, encoding):
    saved = table(rows, separator).replace("\n", newline).encode(encoding)
    assert judged({"a.jsonl": jsonl(rows)}, {"a.csv": saved})[1].reasons == ()


@given(any_rows, any_rows, any_rows, identities, st.randoms())
@settings(max_examples=300)
def test_the_cancelling_and_the_full_route_agree(shared, old, new, identity, chance):
    before, after = (chance.sample(side, len(side)) for side in (shared + old, shared + new))
    outcomes = []
    # Of two identical rows either may be the one that is left, so its place is no evidence.
    if any(len(set(map(canonical, side))) < len(side) for side in (before, after)):
        identity = identity | {"pair_similar": 100}
    for write in jsonl, respelt:
        facts, bump = judged({"a.jsonl": jsonl(before)}, {"a.jsonl": write(after)}, **identity)
        assert facts.base.profile.axes["g"].counts == Counter(row["g"] for row in before if "g" in row)
        outcomes.append((counts(facts), bump.required, {reason.kind for reason in bump.reasons}))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("write", [jsonl, respelt])
def test_a_wholly_equal_row_pairs_before_one_that_only_lost_a_field(write):
    before = [{"t": "pear", "b": 1}, {"t": "fig"}, {"t": "pear"}]
    facts, _ = judged({"a.jsonl": jsonl(before)}, {"a.jsonl": write(before[1:])}, id=[])
    assert facts.diff.parts[0].removed_ids == ("d/a.jsonl:1",)


@given(
    st.lists(st.sampled_from(["keep", "keep", "edit", "remove", "add", "move"]), min_size=1, max_size=30), st.randoms()
)
def test_an_edit_script_gives_exactly_its_counts(script, chance):
    before, after = [{"id": "stays", "g": "p", "t": "x"}], [{"id": "stays", "g": "p", "t": "x"}]
    for n, step in enumerate(script):
        row = {"id": str(n), "g": chance.choice("pq"), "t": "x"}
        before += [row] * (step != "add")
        if step != "remove":
            after.insert(0 if step == "move" else len(after), row | {"t": "y"} if step == "edit" else row)
    for name, write in ("a.jsonl", jsonl), ("a.csv", table):
        assert counts(judged({name: write(before)}, {name: write(after)})[0]) == tuple(
            map(script.count, ["add", "remove", "edit"])
        )


grouped = st.fixed_dictionaries(
    {}, optional={"g": st.sampled_from("pq"), "G": st.just("r"), "a": values, "slice_tags": st.just(["g:s"])}
) | st.fixed_dictionaries({"a": st.fixed_dictionaries({"x": st.sampled_from("pq")})})


@given(
    st.lists(st.tuples(grouped, st.just({}) | grouped), min_size=1, max_size=4),
    st.sampled_from([{}, {"field": "a.x"}, {"field": "$path"}]),
    st.sampled_from(["a.jsonl", "b.jsonl"]),
)
@settings(max_examples=300)
def test_the_derived_counts_of_the_base_are_those_of_its_rows(edits, axis, name):
    before = [{"id": n, "t": "x"} | row for n, (row, _) in enumerate(edits)]
    after = [row | {"t": "y"} | edit for row, (_, edit) in zip(before, edits, strict=True)]
    base, axes = {"a.jsonl": jsonl([*before, {"id": "gone", "g": "p"}])}, {"g": {"optional": True} | axis}
    derived = judged(base, {name: jsonl([*after, {"id": "new", "g": "q"}])}, axes=axes)[0].base
    counted = judged(base, base, axes=axes)[0].head
    assert +Counter(derived.profile.axes["g"].counts) == +Counter(counted.profile.axes["g"].counts)


@pytest.mark.parametrize("odd", [{}, {"n": float("nan")}, {'a "b"': 1}, {"t": "cut \ud83d"}])
def test_many_edits_give_the_same_facts_in_halves(odd, monkeypatch):
    before = [{"id": n, "g": "p", "label": "no", "t": "x"} | (odd if n == 70 else {}) for n in range(90)]
    after = [row | {"label": "yes"} if row["id"] % 3 else row for row in before]
    for index in 3, 84:
        after[index] = after[index] | {"t": "Write to ayse.kaya@gmail.com"}
    versions = {"a.jsonl": "\n".join(map(json.dumps, before))}, {"a.jsonl": respelt(after)}
    whole = judged(*versions)[0]
    assert whole.diff.parts[0].fields_modified == {"label": 60, "t": 2}
    assert counts(whole) == (0, 0, 62)
    assert whole.trust.personal["e-mail address"].rows == 2
    monkeypatch.setattr(parallel, "MANY_ROWS", 10)
    halved = judged(*versions)[0]
    assert (halved.diff, halved.trust) == (whole.diff, whole.trust)


def naive_bump(before, after):
    """A floor: what plainly changed, by whole rows and top-level fields."""
    old, new = ({name for row in rows for name in row} for rows in (before, after))
    always = [
        {name for name in names if all(row.get(name) not in (None, "") for row in rows)}
        for names, rows in ((old, before), (new, after))
    ]
    if before and after and (always[0] - new or always[1] - old):
        return "major"
    if len(after) < len(before) or len(after) > len(before) + 1 or (before and after and old != new):
        return "minor"
    bags = [Counter(json.dumps(row, sort_keys=True) for row in rows) for rows in (before, after)]
    return "none" if bags[0] == bags[1] else "patch"


@given(any_rows, any_rows, any_rows, identities)
@settings(max_examples=300)
def test_the_bump_is_never_below_a_naive_reference(shared, old, new, identity):
    required = judged({"a.jsonl": jsonl(shared + old)}, {"a.jsonl": jsonl(new + shared)}, **identity)[1].required
    floor = naive_bump(shared + old, new + shared)
    assert BUMPS.index(required) >= BUMPS.index(floor)
    assert (required == "none") == (floor == "none")


in_batches = st.lists(
    st.tuples(st.sampled_from("pq"), st.lists(st.integers(0, 9), min_size=1, max_size=12)), max_size=5
)


@given(in_batches, in_batches, in_batches, st.randoms())
@settings(max_examples=300)
def test_what_does_not_cancel_is_the_difference_of_the_multisets_in_file_order(start, old, new, chance):
    def side(batches, lines):
        for part, numbers in batches:
            kept = [b"%d" % number for number in numbers if chance.random() < 0.9]
            lines += [(part, record) for record in kept]
            yield part, Batch(RowFile("a", None), kept, range(len(lines) - len(kept), len(lines)))

    before, after, left = [], [], cancel.Leftovers()
    cancel.cancel(side(start + old + start, before), side(start + new + start, after), lambda _: None, left)
    for refs, side, other in (left.base, before, after), (left.head, after, before):
        assert Counter((part, ref.record) for part in refs for ref in refs[part]) == Counter(side) - Counter(other)
        for part, found in refs.items():
            assert [side[line] for line in sorted({ref.line for ref in found})] == [(part, ref.record) for ref in found]
    shared = Counter((part, ref.record) for part in left.shared for ref in left.shared[part])
    assert shared == Counter(before) & Counter(after)


@given(
    st.lists(st.integers(0, 14), min_size=1, max_size=30),
    st.lists(st.integers(0, 14), min_size=1, max_size=30),
    st.booleans(),
)
def test_a_record_finds_the_first_row_with_its_id(row_ids, record_ids, in_order):
    def batches(ids):
        return Folder(Files({"a.jsonl": jsonl({"id": row_id, "pad": "x" * 9} for row_id in ids)}), "d").source()

    row_ids = list(dict.fromkeys(row_ids)) if in_order else row_ids
    record_ids = row_ids[:5] + record_ids[:1] + row_ids[5:] if in_order else record_ids
    with tiny_batches():
        positions = RowLookup(count_rows(batches(row_ids)).census, "results")
        found = [
            position for batch in batches(record_ids).batches() for position in positions.of(keys_of(batch, ["id"]))
        ]
    assert found == [row_ids.index(row_id) if row_id in row_ids else None for row_id in record_ids]


@given(st.lists(st.lists(st.binary(max_size=1), min_size=1, max_size=3), max_size=5), st.integers(0, 6))
def test_a_side_that_runs_ahead_gives_the_same_batches(records, waits):
    side = iter([("", Batch(RowFile("a", None), some, range(len(some)))) for some in records])
    ahead = cancel.run_ahead(side, iter([*[True] * waits, False]).__next__)
    assert side.__length_hint__() == max(0, len(records) - waits)
    assert [batch.records for _, batch in ahead] == records


alike_rows = st.fixed_dictionaries(
    {"g": st.sampled_from("ab"), "label": st.sampled_from("xy")},
    optional={"text": st.sampled_from(["one", " one ", "two", "", None, 1, 1.0, "1", ["one"]])},
)


@given(st.lists(alike_rows, max_size=3), st.lists(alike_rows, min_size=1, max_size=4))
@settings(max_examples=100)
def test_copies_that_are_told_by_a_hash_are_those_that_reading_again_finds(kept, added):
    rows = [*({"text": f"Text {n}", "g": "a", "label": "x"} for n in range(60)), *kept, *added]

    def copies(more):
        lines = [{"id": n, **row, **more} for n, row in enumerate(rows)]
        facts, _ = judged({"r.jsonl": jsonl(lines[: -len(added)])}, {"r.jsonl": jsonl(lines)}, id="id")
        return facts.diff.copies, facts.head.profile.copies

    assert copies({}) == copies({"unused": None})
