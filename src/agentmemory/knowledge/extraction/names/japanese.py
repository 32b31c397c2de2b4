"""Names in Japanese. A name is a whole run of kanji or katakana, less any title at its end."""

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

ROLE = "(?:代表取締役(?:社長)?|最高経営責任者|CEO|CTO|CFO|COO|社長|会長|創業者|エンジニア|教授)"
_KANJI = "[一-鿿々]"
_KATAKANA = "[ァ-ヺー]"
_LETTER = "[一-鿿々ァ-ヺーA-Za-z]"


def japanese_names(text: str) -> Iterator[Found]:
    return by_rules(_rules(), text)


@cache
def _rules() -> list[Rule]:
    lists = word_lists("japanese")
    start, end = f"(?<!{_LETTER})(?!{any_of(lists['ordinary'])})", f"(?!{_LETTER})"
    surname, title = any_of(lists["surnames"]), any_of(lists["titles"])
    given = f"{any_character(lists['name characters'])}{{1,3}}"
    long_surname = any_of(each for each in lists["surnames"] if len(each) > 1)
    place = any_of(lists["places"])
    return compiled(
        (ORGANIZATION, f"(?<!{_LETTER})((?:株式|有限|合同)会社{_LETTER}{{2,20}}){end}"),
        (ORGANIZATION, f"{start}({_LETTER}{{2,20}}{any_of(lists['company endings'])}){end}"),
        (ORGANIZATION, f"{start}({any_of(lists['organizations'])}){end}"),
        (PERSON, f"{start}({surname}(?: ?{given})?){title}"),
        (PERSON, f"{start}({surname}{_KANJI}{{1,2}})(?:さん|氏)"),
        (PERSON, f"{start}({_KATAKANA}{{2,12}}(?:・{_KATAKANA}{{2,12}}){{1,2}})(?:さん|氏)"),
        (PERSON, f"{start}({_KANJI}{{2,5}}|{_KATAKANA}{{3,12}})(?<![彼同両各摂華])氏{end}"),
        (PLACE, f"{start}({place}(?:[都府県](?:{_KANJI}{{1,4}}[市区町村郡]){{0,2}}|市)?){end}"),
        (
            PERSON,
            f"{start}({any_of(lists['foreign given names'])}・{_KATAKANA}{{2,12}}){end}(?!・)",
        ),
        (PLACE, f"{start}({_KANJI}{{2,3}}(?<![都朝府同各全])市){end}"),
        (PERSON, f"{start}({long_surname} ?{given}){end}"),
        (ORGANIZATION, f"{surname}{given}(?:さん|氏)?[はが]、?{start}({_LETTER}{{2,20}})の{ROLE}"),
    )
