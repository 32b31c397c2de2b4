"""Names in English. Capitals alone prove nothing: a list or the words around must bear them out."""

import re
from collections.abc import Iterator

from agentmemory.knowledge.extraction.names.base import (
    ORGANIZATION,
    PERSON,
    PLACE,
    Found,
    word_lists,
)

ROLE = (
    r"(?i:C[ETFOIM]O|chief \w+ officer|(?:co-?)?founder|(?:vice )?president|chair(?:man|woman)?"
    r"|(?:managing )?director|VP|partner|professor|spokes(?:man|woman|person)|analyst|investor"
    r"|(?:(?:senior|staff|lead|software|data|product) ){0,2}"
    r"(?:engineer|developer|designer|scientist|researcher))"
)
_UPPER, _LOWER = "A-ZÀ-ÖØ-ÞŁŠŽČ", "a-zß-öø-ž"
_LETTER = _UPPER + _LOWER
_WORD = (
    rf"(?:(?:Mrs?|Ms|Dr|Prof|St|Sen|Gov|Rep|Gen)\.|(?:[A-Z]\.){{1,3}}"
    rf"|(?:[OD]')?[{_UPPER}][{_LETTER}&]{{0,30}}(?:-[{_LETTER}]{{2,20}})?)"
)
_RUN = re.compile(
    rf"(?<![{_LETTER}\d'-]){_WORD}(?: (?:(?:van der|van|von|de|del|da|bin|&) )?{_WORD}){{0,6}}"
    rf"(?![{_LETTER}\d])"
)
_INSTITUTION_OF = re.compile(
    rf"\b(?:University|Bank|Institute|Ministry) of {_WORD}(?: {_WORD}){{0,2}}(?![{_LETTER}\d])"
)
_PERSONAL_WORD = re.compile(
    rf"(?:Mc|Mac|De|Di|Le|[OD]')?[{_UPPER}][{_LOWER}]+(?:-[{_UPPER}]?[{_LOWER}]+)?|(?:[A-Z]\.)+"
    r"|van|der|von|de|del|da|bin"
)
_WORDLIKE = re.compile(r"..(?:[st]ion|ed|ing|ment|ity|ness|ure|ive|able|ly)$")
_ERROR_NAME = re.compile(r"(?:Error|Exception|Warning|Fault|Timeout)\b")
_HOLDS_A_ROLE = re.compile(
    rf"(?:,| is| was| became| \() ?(?:(?:the|an?|our|their|new|now|former) ){{0,3}}{ROLE}\b(?!-)"
    r"(?= (?:of|at|and|for)\b|[,.)]|$)"
    r"| (?:works|worked) (?:at|for) [A-Z]| (?:was born|graduated|resigned|(?:co-?)?founded)\b"
)
_SPEAKS = re.compile(r",? (?:said|told|who)\b")
_BEFORE_A_PERSON = re.compile(r"(?i)\b(?:met(?: with)?|(?:spoke|talked) (?:to|with)|founded by) $")
_BEFORE_A_COMPANY = re.compile(
    r"\b(?i:(?:C[ETFOM]O|chief \w+ officer|founder|chair(?:man|woman)) (?:of|at)"
    r"|(?:engineer|developer|designer|scientist|researcher|analyst|partner|director|manager"
    r"|professor|works|worked|intern) at|co-?founded|founded|startup called) $"
)
_AFTER_A_COMPANY = re.compile(
    r"(?:,| is) an? (?:[\w-]+ ){0,3}(?:company|startup|firm|bank|nonprofit)\b(?![ -](?:tool|wide))"
    r"| (?:is|was) (?:headquartered|founded) (?:in|by)\b|, (?:Inc|Ltd|LLC)\b"
    r"|'s (?:C[ETFO]O|founder)\b| raised [$€£]"
)
_BEFORE_A_PLACE = re.compile(r"\b(?:headquartered in|born in|(?:city|town|village) of|flew to) $")
_IN = re.compile(r"\b(?:in|from|near) $")
_REACH = 60


def english_names(text: str) -> Iterator[Found]:
    for match in _INSTITUTION_OF.finditer(text):
        yield Found(*match.span(), ORGANIZATION)
    lists = word_lists("english")
    for run in _RUN.finditer(text):
        words, end = run[0].split(), run.end()
        while words and words[0] in lists["openers"]:
            del words[0]
        titles = [n for n, word in enumerate(words[:-1]) if word.rstrip(".") in lists["titles"]]
        if titles:
            words = words[titles[-1] + 1 :]
        start = end - len(" ".join(words))
        if not words or _ERROR_NAME.search(text, start, end):
            continue
        before, after = text[max(start - _REACH, 0) : start], text[end : end + _REACH]
        if kind := _type_of(words, before, after, titled=bool(titles)):
            yield Found(start, end, kind)


def _type_of(words: list[str], before: str, after: str, *, titled: bool) -> str | None:
    lists, name = word_lists("english"), " ".join(words)
    if name in lists["places"]:
        return PLACE
    if name in lists["places or people"] and _IN.search(before):
        return PLACE
    if name in lists["organizations"]:
        return ORGANIZATION
    is_ordinary = [word in lists["ordinary"] or word in lists["openers"] for word in words]
    if len(words) > 1 and words[-1] in lists["company endings"] and not all(is_ordinary[:-1]):
        return ORGANIZATION
    is_cued = _BEFORE_A_COMPANY.search(before) or _AFTER_A_COMPANY.match(after)
    if is_cued and not titled and not is_ordinary[0]:
        return ORGANIZATION
    if any(is_ordinary) or words[-1] in lists["company endings"]:
        return None
    if _BEFORE_A_PLACE.search(before) and all(map(_PERSONAL_WORD.fullmatch, words)):
        return PLACE
    return PERSON if _is_person(words, before, after, titled=titled) else None


def _is_person(words: list[str], before: str, after: str, *, titled: bool) -> bool:
    lists = word_lists("english")
    if len(words) > 4 or words[-1].endswith(".") or not all(map(_PERSONAL_WORD.fullmatch, words)):
        return False
    if any(word in lists["organizations"] for word in words):
        return False
    if titled:
        return True
    # As in "the Monte Carlo method": people take no article.
    if before.lower().endswith((" the ", " a ")) or before.lower() in ("the ", "a "):
        return False
    is_given = words[0] in lists["given names"]
    may_be_given = is_given or words[0] in lists["given names or words"]
    has_role = bool(_HOLDS_A_ROLE.match(after))
    is_cued = bool(has_role or _SPEAKS.match(after) or _BEFORE_A_PERSON.search(before))
    if len(words) == 1:
        return is_given or (has_role and may_be_given)
    if is_given or has_role or words[0] in lists["surnames written first"]:
        return True
    has_surname = words[-1] in lists["surnames"] or words[-1] in lists["surnames written first"]
    if may_be_given:
        return is_cued or has_surname
    return (
        len(words) == 2
        and not any(map(_WORDLIKE.search, words))
        and (has_surname or bool(_SPEAKS.match(after)))
    )
