"""Finds text that is shaped like personal data, and validates it.

Every pattern starts with a literal, which `re` seeks at C speed, and every repeat is bounded. To give numbers such a
start, they are sought in the text's shape, where each digit is `0` and each letter `a`.
"""

import re
import string
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from govbot_rules.core.text import usual_width
from govbot_rules.facts.trust import PersonalKind

_SEPARATOR = b"\xff"  # never in UTF-8
_ASCII = bytes(range(128))
_LETTERS = (string.ascii_letters + "_").encode()
_SHAPE = bytes.maketrans(string.digits.encode() + _LETTERS, b"0" * 10 + b"a" * len(_LETTERS))
_TYPOGRAPHIC = {"\u00a0\u2009\u202f": b" ", "\u2010\u2011\u2013\u2212": b"-"}  # spaces and hyphens, in ASCII
# By their first byte: full-width forms, the ideographic space, and Arabic, Persian, Indic and Thai digits.
_OTHER_FORMS = {
    form[0]: re.compile(form)
    for form in (
        b"\xef[\xbc\xbd].",
        b"\xe3(?:\x80\x80|\x83\xbc)",
        b"\xd9[\xa0-\xa9]",
        b"\xdb[\xb0-\xb9]",
        b"\xe0(?:[\xa5\xa7\xa9\xab\xad\xaf\xb1\xb3\xb5][\xa6-\xaf]|[\xb9\xbb][\x90-\x99])",
    )
}

_EMAIL = re.compile(
    rb"@(?:(?<=[\w+-]@)|(?<=[\xc3-\xd5][\x80-\xbf]@))(?<!\bgit@)(?:[\w\x80-\xdf-]{1,63}+\.){1,8}"
    rb"(?!(?:png|jpe?g|gif|svg|webp|js|css)\b)(?:[a-z]{2,24}+|[A-Z]{2,24}+|[A-Z][a-z]|Com|Org|Net|Edu|Gov)"
    rb"(?![\w(]|[\w.]{0,64}:[/~])"  # not a call, or a remote path
)
# What else has an `@` between names: a login, a package's version, an image's density, a matrix product, a service.
_LOGIN = re.compile(rb"(?:://[\w.%+:!$*~-]*|\b(?:ssh|scp|sftp) (?:-\w(?: [\w.~/-]+)? )*[\w.-]+)\Z")
_VERSION_OR_ATTRIBUTE = re.compile(
    rb"@(?:v?\d+\.[\dx]+[.-]|[1-4]x\.|(?:self|this|cls|np|jnp|torch)\.|.*\.(?:weights?|bias|data|service|socket)\Z)"
)
_USUAL_ENDING = re.compile(
    rb"(?i)\.(?:[a-z]{2}|com|org|net|edu|gov|mil|int|info|biz|app|dev|xyz|cloud|email|online|site|tech|agency|example)\Z"
)
_CODE_BEFORE = re.compile(rb"(?:(?:\w = |[+*@] |\w\(|`|\breturn |://[^\s\"\\,;?]*/)[\w.]+|(?<![\w.+-])\w)\Z")
_CODE_AFTER = re.compile(rb" ?[+*@=]|\[")
_EXTENSION = re.compile(rb"(?:x|ext|extension)\.? ?\d{1,6}\b", re.IGNORECASE)
# A letter after a backslash ends no word: in a JSON record, it is a line break or a tab.
_INTERNATIONAL_PHONE = re.compile(rb"\+(?:(?<![0a+]\+)|(?<=\\a\+)) ?\(?0(?:[ .()-]{0,2}0){7,15}(?!0)")
_IBAN = re.compile(
    rb"00(?<=aa00)(?:(?<![0a]aa00)|(?<=\\aaa00))(?:[0a]{11,30}|(?:[ -][0a]{4}){2,7}(?:[ -][0a]{1,4})?)(?![0a])"
)
_NUMBER = re.compile(
    rb"000(?<!0000)(?:(?<![a/.]000)|(?<=\\a000)|(?<=a\.000))(?<!00-000)(?:"  # not in a word, a path or a decimal
    rb"0{11,13}|0{8}"  # a card or an identity number, unbroken
    rb"|0(?<!(?:00|aa)00 0000)[ -](?:0000[ -]0000[ -]0000|0{6}[ -]0{4,5})(?! 0000)"  # a card, in groups
    rb"|0?(?:\) ?|[ .-])0{3,4}[ .-]00[ .-]?00|00 0{6}|0 0{7}"  # a phone number without its country
    rb")(?!0|[.-]0|a(?!a{0,8}\.? ?0))"  # letters may follow only as an extension
)

_CARD = re.compile(r"(4\d|5[1-5]|2[2-7]|35|6[0245]|97)\d{14}|3[47]\d{13}|3[068]\d{12}")
_IBAN_START = re.compile(r"[A-Z]{2}\d\d|[a-z]{2}[\d -]{13}")
_DECIMAL = re.compile(r"\+ ?\d+\.\d+")
_NORTH_AMERICAN = re.compile(r"[2-9]\d\d(\) ?|[.-])\d{3}[ .-]\d{4}")
_TURKISH = re.compile(r"[2-5]\d\d\) ?\d{3}[ -]\d\d[ -]?\d\d|5\d\d[ -]\d{3}[ -]\d\d[ -]\d\d")


class Candidate(NamedTuple):
    """A piece of text with the shape of personal data, which has not been validated yet."""

    item: int  # which of the texts holds it
    kind: PersonalKind
    text: str
    before: bytes  # the few words that lead up to it


def candidates(texts: Sequence[bytes]) -> Iterator[Candidate]:
    """The candidates in these UTF-8 texts, in order. The texts are joined, so that each pattern runs once."""
    content = _SEPARATOR.join(texts)
    if b"\xc2" in content or b"\xe2" in content:
        beyond_ascii = content.translate(None, _ASCII)  # far quicker to search
        for marks, plain in _TYPOGRAPHIC.items():
            for mark in filter(beyond_ascii.__contains__, map(str.encode, marks)):
                content = content.replace(mark, plain)
    for first_byte, form in _OTHER_FORMS.items():
        if first_byte in content:
            content = form.sub(lambda match: _in_ascii(match[0]), content)
    item = counted = 0
    for start, kind, text in sorted(_pattern_matches(content)):
        item, counted = item + content.count(_SEPARATOR, counted, start), start
        yield Candidate(item, kind, text, content[max(0, start - 40) : start].rpartition(_SEPARATOR)[2])


@cache
def _in_ascii(encoded: bytes) -> bytes:
    char = encoded.decode(errors="replace")
    if char == "\u30fc":  # the long vowel mark, which a Japanese keyboard types for a hyphen
        return b"-"
    if char.isdecimal():
        return b"%d" % unicodedata.decimal(char)
    # A full-width bracket includes the space before it.
    return b" " if char.isspace() else usual_width(char).replace("(", " (").encode()


def _is_address(match: re.Match[bytes]) -> bool:
    """Whether a match is an e-mail address. A usual ending, such as `.com`, outweighs one sign of code."""
    before = match.string[max(0, match.start() - 120) : match.start()]
    if _LOGIN.search(before) or _VERSION_OR_ATTRIBUTE.match(match[0]):
        return False
    signs_of_code = _CODE_BEFORE.search(before), _CODE_AFTER.match(match.string, match.end())
    return not (all(signs_of_code) if _USUAL_ENDING.search(match[0]) else any(signs_of_code))


def _ends_phone_number(content: bytes, end: int) -> bool:
    """Whether a phone number can end here: no word goes on, unless it is an extension such as `x12`."""
    return content[end : end + 1].translate(_SHAPE) != b"a" or _EXTENSION.match(content, end) is not None


def _pattern_matches(content: bytes) -> Iterator[tuple[int, PersonalKind, str]]:
    shape = content.translate(_SHAPE)
    for match in _EMAIL.finditer(content) if b"@" in content else ():
        if _is_address(match):
            yield match.start(), "e-mail address", ""
    for match in _INTERNATIONAL_PHONE.finditer(shape) if b"+" in content else ():
        text = content[match.start() : match.end()].decode()
        if not _DECIMAL.fullmatch(text) and _ends_phone_number(content, match.end()):
            yield match.start(), "phone number", text
    for match in _IBAN.finditer(shape):
        if _IBAN_START.match(text := content[match.start() - 2 : match.end()].decode()):
            yield match.start(), "IBAN", text
    for match in _NUMBER.finditer(shape):
        kind, end = _kind_of(text := content[match.start() : match.end()].decode()), match.end()
        if kind and (_ends_phone_number(content, end) if kind == "phone number" else shape[end : end + 1] != b"a"):
            yield match.start(), kind, text


def _kind_of(number: str) -> PersonalKind | None:
    digits = number.replace(" ", "").replace("-", "")
    if len(digits) > 13 and digits.isdigit():
        return "card number" if _CARD.fullmatch(digits) else None
    if number.isdigit():
        if number.startswith("0"):
            return "phone number" if number.startswith("05") else None
        return "Turkish identity number"
    return "phone number" if _regions(number) else None


def _regions(number: str) -> tuple[str, ...]:
    """The countries in which a number without a country code is written like this."""
    if number.startswith("0"):
        return "TR", "GB"
    return tuple(region for region, form in (("US", _NORTH_AMERICAN), ("TR", _TURKISH)) if form.fullmatch(number))


def is_valid(candidate: Candidate) -> bool:
    """Whether a candidate passes its checksum, or is a phone number that can exist."""
    kind, text = candidate.kind, candidate.text
    if kind == "card number":
        from stdnum import luhn

        return bool(luhn.is_valid(text.replace(" ", "").replace("-", "")))
    if kind == "Turkish identity number":
        from stdnum.tr import tckimlik

        return bool(tckimlik.is_valid(text))
    if kind == "IBAN":
        from stdnum import iban

        return any(iban.is_valid(prefix, check_country=False) for prefix in _prefixes(text, 15))
    if kind == "phone number" and text.startswith("+"):
        return any(_is_phone(prefix, None) for prefix in _prefixes(text, 9))
    return kind == "e-mail address" or any(_is_phone(text, region) for region in _regions(text))


def _prefixes(text: str, shortest: int) -> Iterator[str]:
    """The text, then the text without its last group, and so on: those may be the next words of the sentence."""
    while len(text) >= shortest:
        yield text
        text = text.rpartition(" ")[0]


def _is_phone(text: str, region: str | None) -> bool:
    import phonenumbers

    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(text, region))
    except phonenumbers.NumberParseException:
        return False
