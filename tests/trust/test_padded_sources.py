"""Narrowing a split as it streams by loses no text that a new one holds."""

from hypothesis import given
from hypothesis import strategies as st

from govbot.trust.padded_sources import Text, possible_sources

WORDS = st.lists(st.sampled_from([b"ant", b"bee", b"cat", b"dog", b"eel", b"fox"]), min_size=1, max_size=12)
TEMPLATES = st.sampled_from([(b"", b""), (b"please say ", b""), (b"", b" be brief"), (b"q " * 20, b" a" * 20)])


def texts(*wordings):
    return [Text(wording, wording, "test") for wording in wordings]


@given(st.lists(WORDS, min_size=1, max_size=12), TEMPLATES, st.integers(1, 5), st.data())
def test_a_padded_text_is_found_without_its_template_however_the_split_is_batched(wordings, template, size, data):
    questions = [b"who", *map(b" ".join, wordings), b"why"]  # so that the questions have no template of their own
    others = texts(*(question.join(template) for question in data.draw(st.permutations(questions))))
    leaked = data.draw(st.sampled_from(questions))
    new = texts(b"hello " + leaked + b" thanks")
    found = possible_sources([[], *(others[at : at + size] for at in range(0, len(others), size))], new)
    assert leaked in [text.asked for text in found]
    assert found == possible_sources([others], new)


def test_only_texts_with_the_new_words_are_kept():
    batches = (texts(b"what is item %d" % n, b"sell item %d now" % n) for n in range(1000))
    assert possible_sources(batches, texts(b"hi what is item 7 thanks")) == texts(b"what is item 7")


def test_texts_that_differ_only_by_numbers_keep_their_template():
    others = texts(b"add 1 and 2 up", b"add 3 and 4 up")
    assert possible_sources([others], texts(b"swap 1 and 2 now")) == []
    assert possible_sources([others], texts(b"now add 1 and 2 up")) == others[:1]
