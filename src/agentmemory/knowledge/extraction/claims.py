"""Reads who holds which role, and who works or is based where, from a sentence and its names."""

import re
from collections.abc import Sequence
from functools import cache

from agentmemory.knowledge.entities.records import Claim
from agentmemory.knowledge.extraction.names import chinese, english, japanese, korean
from agentmemory.knowledge.extraction.names.base import NAME_TYPES, Found
from agentmemory.knowledge.mentions import entity_key

WORKS_AT, BASED_IN, LIVES_IN, FOUNDER = "works at", "based in", "lives in", "founder"

# Each name is replaced by one private-use character, from a block for its type.
_FIRST, _BLOCK = 0xE000, 256
_PRIVATE = re.compile("[\ue000-\ue2ff]")
_PARTS = {
    "person": "(?P<person>[\ue000-\ue0ff])",
    "company": "(?P<company>[\ue100-\ue1ff])",
    "place": "(?P<place>[\ue200-\ue2ff])",
    "role": f"(?P<role>{english.ROLE}|{korean.ROLE}|{chinese.ROLE}|{japanese.ROLE})",
}
_ROLE = "role"
_FORMS = {
    _ROLE: (
        r"{person}(?: is(?: now)?|,) (?:(?:the|an?|new) ){{0,2}}{role} (?:of|at) {company}",
        r"{role} of {company}(?: is(?: now)?|,) {person}",
        r"{company}(?:'s)? {role}(?: is|,)? {person}",
        r"{person}(?: ?씨| ?님)?[은는이가] {company}의? {role}(?:이다|다|입니다|이며|예요|이에요)",
        r"{company}의? {person} ?{role}",
        r"{person} {company} {role}",
        r"{person}(?:先生|女士)?(?:是|担任|擔任|现任){company}的?{role}",
        r"{company}[的の]?{role}(?:是|は|の|である)?{person}",
        r"{person}(?:さん|氏)?[はが]、?{company}の{role}(?:です|だ|である|を務め)",
        r"{company}の{person}{role}",
    ),
    FOUNDER: (
        r"{person} (?:co-?)?founded {company}",
        r"{company} was (?:co-?)?founded (?:in \S+ )?by {person}",
        r"{person}(?: ?씨)?[은는이가] {company}[을를] (?:창업|설립)",
        r"{person}(?:创办|创立|創辦)了?{company}",
        r"{person}(?:さん|氏)?[はが]{company}を(?:創業|設立)",
    ),
    WORKS_AT: (
        r"{person}(?: now)? works (?:as an? [a-z ]{{1,30}} )?(?:at|for) {company}",
        r"{person}(?: ?씨| ?님)?[은는이가] {company}에"
        r"(?:서 (?:일|근무)(?:한다|합니|하고)| 다[닌닙])",
        r"{person}(?:先生|女士)?(?:目前|现在)?在{company}(?:工作|任职)(?!过|了)",
        r"{person}(?:さん|氏)?[はが]{company}(?:で働いて|に勤めて|に勤務して)い(?:る|ます)",
    ),
    BASED_IN: (
        r"{company}(?: is(?: now)?|,) (?:an? [\w -]{{1,40}} )?(?:based|headquartered) in {place}",
        r"{company}(?:의 본사는|[은는] 본사가) {place}에 있",
        r"{company}的?(?:总部|總部)?(?:位于|位於|设在){place}",
        r"{company}的?(?:总部|總部)在{place}",
        r"{company}の本社は{place}(?:にあ|です)",
    ),
    LIVES_IN: (
        r"{person} (?:now )?(?:lives|is based) in {place}",
        r"{person}(?: ?씨| ?님)?[은는이가] {place}에(?:서)? (?:산다|삽니다|살고 있|거주한다)",
        r"{person}(?:目前|现在)?住在{place}",
        r"{person}(?:さん|氏)?[はが]{place}に住んでい(?:る|ます)",
    ),
}
_NOT_SO_NOW = re.compile(
    r"(?i)[?？]|n't\b|\b(?:not|never|no longer|former(?:ly)?|ex|then|if|whether|maybe|perhaps|might"
    r"|rumou?r\w*|false(?:ly)?|untrue|den(?:y|ies|ied)|doubt\w*|suppose|imagine|until|used to)\b"
    r"|아니|않|었다|였다|다면|소문|(?<![가-힣])전 |不是|并非|没有|曾|前任|如果|据传|是否|[吗嗎]"
    r"|ではな|ではあり|でした|だった|であった|かもしれ|なら|ですか|元[\ue100-\ue1ff]"
)
_ROLE_NAMES = {
    "CEO": "chief executive officer|대표|대표이사|首席执行官|首席執行官|最高経営責任者",
    "CTO": "chief technology officer|首席技术官",
    "CFO": "chief financial officer|首席财务官",
    "COO": "chief operating officer",
    "president": "사장|总裁|總裁|社長|代表取締役社長",
    "chair": "chairman|chairwoman|회장|董事长|董事長|会長",
    FOUNDER: "co-?founder|(?:공동 ?)?창업자|창립자|(?:联合)?创始人|創始人|創業者",
}
# A second value for one of these is a conflict.
_ONE_VALUE = {*_ROLE_NAMES, WORKS_AT, BASED_IN, LIVES_IN} - {FOUNDER}


def claims_in(sentence: str, names: Sequence[Found]) -> list[Claim]:
    """Nothing from a sentence that asks, denies, supposes or speaks of a former state."""
    text = _PRIVATE.sub("?", sentence.replace("’", "'"))
    spelled = {}
    for number, found in reversed(list(enumerate(names[:_BLOCK]))):
        mark = chr(_FIRST + _BLOCK * NAME_TYPES.index(found.type) + number)
        spelled[mark] = sentence[found.start : found.end]
        text = text[: found.start] + mark + text[found.end :]
    if len(names) < 2 or _NOT_SO_NOW.search(text):
        return []
    claims: list[Claim] = []
    for form, pattern in _patterns():
        for match in pattern.finditer(text):
            parts = {key: spelled.get(value, value) for key, value in match.groupdict().items()}
            claims += [claim for claim in _claims(form, parts) if claim not in claims]
    return claims


def are_rivals(one: Claim, other: Claim) -> bool:
    return (
        one.predicate == other.predicate
        and one.predicate in _ONE_VALUE
        and entity_key(one.subject) == entity_key(other.subject)
        and entity_key(one.object) != entity_key(other.object)
    )


def _claims(form: str, parts: dict[str, str]) -> list[Claim]:
    person, company = parts.get("person", ""), parts.get("company", "")
    if form in (BASED_IN, LIVES_IN):
        triples = [(person or company, form, parts["place"])]
    elif form == WORKS_AT:
        triples = [(person, form, company)]
    else:
        role = _role_name(parts.get("role", form))
        triples = [(company, role, person)]
        if role not in (FOUNDER, "investor", "chair", "director"):
            triples.append((person, WORKS_AT, company))
    return [Claim(subject=one, predicate=link, object=other) for one, link, other in triples]


def _role_name(role: str) -> str:
    for name, spellings in _ROLE_NAMES.items():
        if re.fullmatch(f"(?i){name}|{spellings}", role):
            return name
    return role if role.isupper() else role.lower()


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    return [
        (form, re.compile(pattern.format(**_PARTS)))
        for form, patterns in _FORMS.items()
        for pattern in patterns
    ]
