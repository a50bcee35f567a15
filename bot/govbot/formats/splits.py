"""Tells the files that are splits, such as `train.csv`, from those whose names merely hold the word."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from govbot.formats.registry import without_compression
from govbot.formats.row_lists import OTHER_PART, SPLIT_NAMES

_SPLIT_WORD = re.compile("|".join(SPLIT_NAMES))
_SPELLINGS = SPLIT_NAMES | {f"{word}set": split for word, split in SPLIT_NAMES.items()}
# These have other meanings too, as in `valid.json` beside `invalid.json`, so they count only beside a training split.
_LOOSE_SPELLINGS = {"training": "train", "testing": "test"} | dict.fromkeys(
    ("valid", "validate", "development", "eval", "evaluation"), "validation"
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
FILLERS = {"data", "dataset", "set", "split", "part", "shard", "of", "v", "rows", "examples", "samples", "cases"}


class _Mention(NamedTuple):
    """A split's word in the name of a file or folder."""

    split: str
    others: tuple[str, ...]  # the name's other words
    side: int  # -1 if it is the first word, 1 if it is the last, else 0


def _mentions(path: str, spellings: Mapping[str, str]) -> Iterator[_Mention]:
    for name in _CAMEL_HUMP.sub("_", without_compression(path).rpartition(".")[0]).lower().split("/"):
        without_digest = re.sub(r"(?<=\d)-[\da-f]{8,}", "", name)
        words = [word for word in re.findall(r"[^\W\d_]+", without_digest) if word not in FILLERS]
        for at, word in enumerate(words):
            if word in spellings:
                yield _Mention(
                    spellings[word], (*words[:at], *words[at + 1 :]), -1 if at == 0 else int(at == len(words) - 1)
                )


def split_named(name: str) -> str | None:
    """The split that a name is a spelling of: `validation` for `Dev` or `dev_set`."""
    word = " ".join(word for word in re.split(r"[\s_-]+", name.lower()) if word not in FILLERS)
    return _SPELLINGS.get(word) or _LOOSE_SPELLINGS.get(word)


def splits_of(paths: Iterable[str]) -> dict[str, str]:
    """Each file's split, or `other`.

    A word names a split if it stands alone, as in `test/` and `test-00001.csv`, or if another name differs only in the
    split, as `sums_train` does from `sums_test`. Failing that, it does so only where most of the files have one.
    """
    mentions = {path: list(_mentions(path, _SPELLINGS)) if _SPLIT_WORD.search(path.lower()) else [] for path in paths}
    if any("train" in path.lower() for path in mentions):
        loose = {path: found or list(_mentions(path, _LOOSE_SPELLINGS)) for path, found in mentions.items()}
        splits = {mention.split for found in loose.values() for mention in found}
        mentions = loose if "train" in splits else mentions
    if not any(mentions.values()):
        return dict.fromkeys(mentions, OTHER_PART)
    alike = defaultdict[tuple[str, ...], set[str]](set)
    for found in mentions.values():
        for mention in found:
            alike[mention.others].add(mention.split)
    sure = {
        path: [mention for mention in found if not mention.others or len(alike[mention.others]) > 1]
        for path, found in mentions.items()
    }
    likely = {path: sure[path] or [mention for mention in found if mention.side] for path, found in mentions.items()}
    if all(mentions.values()):
        likely = {path: found or mentions[path] for path, found in likely.items()}
    if 2 * sum(len({mention.split for mention in found}) > 1 for found in likely.values()) <= len(likely):
        # Among `test_login` and `test_search`, `test_input_validation` is one more test.
        shared = set.intersection(*({mention.split for mention in found} for found in likely.values()))
        for path, found in likely.items():
            likely[path] = sure[path] or [mention for mention in found if mention.split in shared] or found
    sides = {mention.side for path, found in likely.items() if not sure[path] for mention in found}
    if len(sides) > 1 and not all(likely.values()):  # `train_booking` and `blood_test` follow no one pattern
        likely = sure
    chosen = likely if 2 * sum(map(bool, likely.values())) > len(likely) else sure
    return {path: found[-1].split if found else OTHER_PART for path, found in chosen.items()}
