"""Names in Korean.

Many ordinary words start with a surname's syllable, so a person needs a well-known given name, or
syllables that given names use and a title after them.
"""

from collections.abc import Iterator
from functools import cache

from agentmemory.knowledge.extraction.names.base import (
    ORGANIZATION,
    PERSON,
    PLACE,
    Found,
    Rule,
    any_character,
    any_of,
    by_rules,
    compiled,
    word_lists,
)

ROLE = "(?:대표이사|대표|CEO|CTO|CFO|COO|회장|사장|(?:공동 ?)?창업자|창립자|개발자|엔지니어|교수)"


def korean_names(text: str) -> Iterator[Found]:
    return by_rules(_rules(), text)


@cache
def _rules() -> list[Rule]:
    lists = word_lists("korean")
    start = "(?<![가-힣A-Za-z0-9])"
    end = f"(?={any_of(lists['particles'])}{{0,2}}(?![가-힣A-Za-z0-9]))"
    name_start = f"{start}(?!{any_of(lists['ordinary'])})"
    surname, title = any_of(lists["surnames"]), any_of(lists["titles"])
    syllable = any_character(lists["name syllables"])
    person = f"{surname}{syllable}{{2}}"
    # 고정은 is a noun and its particle, unless another particle follows.
    no_noun = "(?:(?<![은도만])|(?=[가-힣]))"
    company = "[가-힣A-Za-z]{2,12}"
    return compiled(
        (ORGANIZATION, f"{start}({any_of(lists['organizations'])}){end}"),
        (PLACE, f"{start}({any_of(lists['places'])}(?:특별시|광역시|시)?){end}"),
        (ORGANIZATION, f"{name_start}({company}{any_of(lists['company endings'])}){end}"),
        (ORGANIZATION, rf"(?:\(주\)|㈜|주식회사 )({company}?){end}"),
        (PERSON, f"{name_start}({surname}{any_of(lists['given names'])}){no_noun}{end}"),
        # Hardly any word starts with one of these two.
        (PERSON, f"{name_start}([김박]{syllable}{{2}}){no_noun}{end}"),
        (PERSON, f"{name_start}({person}) ?(?:전 )?{title}님?{end}"),
        (PERSON, rf"{name_start}({person})\(\d\d[)·,]"),
        (PERSON, f"{start}(?:배우|가수|개그맨|창업자|CEO|CTO) {name_start}({person}){end}"),
        (PERSON, f"{name_start}({person})[은는이가] {company}의 {ROLE}{end}"),
        (ORGANIZATION, f"{start}{person}[은는이가] {name_start}({company})의 {ROLE}{end}"),
    )
