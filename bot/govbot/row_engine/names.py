"""What the names of fields and files say about their rows. Only common English words are known."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import filterfalse
from posixpath import splitext

from govbot.formats.registry import without_compression
from govbot.formats.splits import FILLERS
from govbot_rules.core.text import field_key

CHOICES = "choices", "options", "endings", "candidates"
ASSERTIONS = "assert", "asserts", "assertions"
SPLIT_NAME = re.compile(r"[\w -]{1,32}")  # a report shows it, so it must not be free text
_SPLIT_FIELDS = "split", "data_split", "dataset_split", "partition", "subset", "set"
# Matched against a name without its separators, so that `groundTruth` and `ground_truth` are alike.
_ANSWER = re.compile(
    r"(.*answer|answerkey|label|target|(ground)?truth|ideal|reference|solution|output)s?|(expected|gold).*"
)
_REMARK = re.compile(
    r"(^|_)(notes?|comments?|remarks?|name|title|description|meta(data)?|provenance|citation|licen[cs]e|url)$"
)

_CAMEL_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Words by which a path says what its rows are for: training, evaluation, or nothing any more.
# They match the start of a word, as in `trainval`, but not of a topic such as `trains` or `retirement`.
_TRAINING = re.compile(r"train(?!s$|e[er])")
_EVALUATION = re.compile(r"test(?!imon|ament)|val(?=id|s?$)|dev(?=s?$|set|el)|eval|hold(?!ing|er)|held")
_DISUSE = re.compile(
    r"unused|retire(?!ment|e)|deprecat|archiv|obsolete|disable|legacy|old$|backup|bak$|trash|remove|delete|skip(?!per)|ignore|exclude"
    r"|dropped|discard|quarantin|broken$|inactive|wip$|todo$"
)
# Names that say `unused` in other words. Loaders such as Spark's and Arrow's skip a file whose name starts with `_`.
_SET_ASIDE = re.compile(
    r"(?<![a-z])(flaky|xfails?|known[-_ ]?(fail[a-z]*|broken)|too[-_ ]?hard|(needs?|to)[-_ ]?(review|fix))(?![a-z])"
    r"|(?<![^/])_(?=[^/]*$)"
)
_PURPOSE = re.compile("|".join(words.pattern for words in (_TRAINING, _EVALUATION, _DISUSE)))

# Switches, by their names in snake case, and their values.
_OFF_IF_TRUE = re.compile(
    r"(is_|should_)?(skip(ped)?|xfail|(disable|ignore|exclude|deprecate|retire|archive|quarantine)d?|inactive|obsolete"
    r"|deleted|removed|unused|do_not_use)(_(from|in|for))?(_(eval|evaluation|scoring|test|case))?"
)
_OFF_IF_FALSE = re.compile(
    r"(is_)?(active|enabled?|included?|in_use)|(included?|used?)_(in|for)_(eval|evaluation|scoring)"
)
_STATUS = re.compile(r"((row|case|test|eval|review)_)?(status|state|lifecycle)")
_WEIGHT = re.compile(r"((row|case|test|eval|sample|example|score)_)?weight")
_SWITCH = re.compile("|".join(names.pattern for names in (_OFF_IF_TRUE, _OFF_IF_FALSE, _STATUS, _WEIGHT)))
_TRUE, _FALSE = ("true", "yes", "y", "on", "x", "1", "1.0"), ("false", "no", "n", "off", "0", "0.0")
_OFF_STATUS = re.compile(
    r"(deprecat|retir|disabl|archiv|skipp|ignor|exclud|remov|delet|dropp|discard|quarantin|supersed|deactivat)ed"
    r"|obsolete|inactive|unused|skip|ignore|exclude|off|withdrawn|do_not_use"
)
_LIVE_STATUS = re.compile(
    r"active|enabled|on|live|ok|current|stable|ready|final|new|draft|gold(en)?|in_use|(needs|in)_review|pending(_review)?"
    r"|((un)?(review|verifi)|approv|accept|validat|publish|includ)ed"
)
_NUMBER = re.compile(r"\d+([.,]\d+)?")
_MOST_WEIGHTS = 10  # more different numbers above 1 are measurements

Sense = frozenset[str]  # the words of a path that say something about its rows

# Shards' digests and letters, and `key=value/` folders, which give a field.
_NO_SENSE = re.compile(r"[\da-f]{8,}(-[\da-f]{4,})*|[^/]*=[^/]*/|(?<![^\W\d_])(x?a[a-z]|[a-z])(?![^\W\d_])")
_WORD = re.compile(r"(?:label|class|grade|rating|star)s?[-_]?\d+|\d[-_]?stars?|[^\W\d_]+")
_SHARD_WORD = re.compile(
    r"all|batch|chunk|extra|file|latest|main|more|new|parts|rest|shards|one|two|three|four|five|first|second|third"
)
_OUTPUT = re.compile(r"refs?|tgt|trg|y|responses?|completions?|translations?|summar(y|ies)|tags")
_LANGUAGE = re.compile(r"ar|cs|de|en|es|fi|fr|hi|it|ja|ko|nl|pl|pt|ro|ru|sv|tr|uk|zh")


def is_answer_name(field: str) -> bool:
    return _ANSWER.fullmatch(re.sub(r"[\W_]", "", field_key(field))) is not None


@lru_cache(maxsize=1024)
def is_remark_name(field: str) -> bool:
    """Whether a field is named like one that is about its row, and is neither put to a model nor scored."""
    return _REMARK.search(field_key(field)) is not None


def answer_fields(fields: Iterable[str]) -> list[str]:
    """The fields that are named like an answer. Beside another one, `output` is no answer, but what is judged."""
    answers = list(filter(is_answer_name, fields))
    return [name for name in answers if field_key(name) not in ("output", "outputs")] or answers


def split_field(fields: Iterable[str]) -> str | None:
    """The field by which rows may state their split, where files do not."""
    by_key = {field_key(name): name for name in fields}
    return next((by_key[key] for key in _SPLIT_FIELDS if key in by_key), None)


@lru_cache(maxsize=1024)
def _snake_case(name: str) -> str:
    return field_key(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)).strip("_")


def is_switch_name(field: str) -> bool:
    """Whether a field is named like one that decides if its row is evaluated."""
    return _SWITCH.fullmatch(_snake_case(field)) is not None


def may_name_a_class(switch: str) -> bool:
    """Whether a switch's name may as well be that of what rows are about, as `active` may and `skip` may not."""
    return not re.search(r"skip|xfail|abled|_weight|eval|scoring", _snake_case(switch))


def says_off(switch: str, value: str) -> bool:
    """Whether this value of a field with a switch's name takes the row out of use. `skip` may hold the reason."""
    name, value = _snake_case(switch), value.lower()
    if _OFF_IF_TRUE.fullmatch(name):
        is_reason = name in ("skip", "xfail") and value[:1].isalpha() and value not in (*_FALSE, "none", "nan", "null")
        return is_reason or value in _TRUE
    if _WEIGHT.fullmatch(name):
        return bool(_NUMBER.fullmatch(value)) and not value.strip("0.,")
    return bool(_OFF_STATUS.fullmatch(field_key(value))) if _STATUS.fullmatch(name) else value in _FALSE


def says_in_use(switch: str, values: Collection[str]) -> bool:
    """Whether these are the values that such a switch has for rows in use, as `draft` and `approved` are."""
    name = _snake_case(switch)
    if _WEIGHT.fullmatch(name) and all(map(_NUMBER.fullmatch, values)):
        return name != "weight" or sum(float(value.replace(",", ".")) > 1 for value in values) <= _MOST_WEIGHTS
    return all(_LIVE_STATUS.fullmatch(value) or value in (*_TRUE, *_FALSE) for value in map(field_key, values))


def purpose_of(path: str) -> set[str]:
    """The words of a path, or of a part's name, that say what its rows are for."""
    return {found[0] for word in _CAMEL_WORD.findall(path) if (found := _PURPOSE.match(word.lower()))}


def side_of(part: str) -> str | None:
    """Whether a part is for training or evaluation. None if its name says neither, or both, as `train_dev` does."""
    purposes = purpose_of(part)
    sides = (("training", _TRAINING), ("evaluation", _EVALUATION))
    return next((side for side, words in sides if purposes and all(map(words.match, purposes))), None)


def sense_of(path: str) -> Sense:
    """A path's words, less shard numbers and fillers: `{"spam"}` for `data/spam-01.txt`."""
    return frozenset().union(*_words_by_name(path))


@lru_cache(maxsize=1024)
def _words_by_name(path: str) -> list[set[str]]:
    """The telling words of each folder in a path, and of its file."""
    text = _NO_SENSE.sub(" ", _SET_ASIDE.sub(" unused ", _stem(path)))
    return [set(filterfalse(_SHARD_WORD.fullmatch, _WORD.findall(name))) - FILLERS for name in text.split("/")]


def _stem(path: str) -> str:
    return splitext(without_compression(path))[0].lower()


def is_retirement(origin: str, destination: str) -> bool:
    """Whether rows that make this move are out of use by the names, or go from evaluation to training."""
    before = sense_of(origin)
    if any(map(_DISUSE.match, before - {"delete", "remove"})):
        return False
    was_evaluated = any(map(_EVALUATION.match, before)) and not any(map(_TRAINING.match, before))
    if any(_DISUSE.match(word) and word.endswith("ed") for word in sense_of(destination)):
        return True
    # Any other name counts only as a whole, since `train_tickets` and `old_cars` are topics, and so is `delete`.
    return any(
        all(_DISUSE.match(word) or (was_evaluated and _TRAINING.match(word)) for word in gained)
        for words in _words_by_name(destination)
        if (gained := words - before - {"delete", "remove"})
    )


def are_named_as_partners(path: str, other: str) -> bool:
    """Whether one file is named as the other's output or translation, as `ref.txt` is beside `src.txt`."""
    differences = name_differences(path, other)
    outputs = sum(any(is_answer_name(word) or _OUTPUT.fullmatch(word) for word in words) for words in differences)
    return outputs == 1 or all(words and all(map(_LANGUAGE.fullmatch, words)) for words in differences)


def name_differences(path: str, other: str) -> tuple[set[str], set[str]]:
    """The words and numbers that only the first path has, and those that only the second has."""
    return _tokens(path) - _tokens(other), _tokens(other) - _tokens(path)


@lru_cache(maxsize=1024)
def _tokens(path: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", _stem(path)))
