"""The bound that spares the search for a row's siblings never claims more than that search finds."""

from hypothesis import given
from hypothesis import strategies as st

from govbot.row_engine.diff.word_counts import Surroundings, WordCounts, values_of

TEMPLATES = [[f"{letter}{n}" for n in range(8)] for letter in "abcd"]
words = st.builds(
    lambda template, left_out, own: [word for n, word in enumerate(template) if n not in left_out] + own,
    st.sampled_from(TEMPLATES),
    st.sets(st.integers(0, 7), max_size=4),
    st.lists(st.integers(0, 60).map("x{}".format), max_size=8),
)


@given(st.lists(words.map(lambda found: {"text": " ".join(found)}), min_size=8, max_size=20))
def test_words_that_are_surely_a_rows_own_are_not_its_templates(rows):
    old = list(map(values_of, rows))
    counts = WordCounts(old, [], 0, Surroundings(((), ())))
    for i, values in enumerate(old):
        telling = counts.words(values) - counts.common
        assert counts.fewest_outside_template(i, telling) <= len(telling - counts.template(i))
