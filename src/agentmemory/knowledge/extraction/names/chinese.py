"""Names in Chinese. With no spaces, a name needs a mark at each end as well as a likely form."""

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

ROLE = (
    "(?:首席执行官|首席技术官|首席财务官|首席執行官|CEO|CTO|CFO|COO|(?:联合)?创始人|創始人"
    "|董事长|董事長|总裁|總裁|总经理|工程师|工程師|教授)"
)
_HAN = "[一-鿿]"


def chinese_names(text: str) -> Iterator[Found]:
    return by_rules(_rules(), text)


@cache
def _rules() -> list[Rule]:
    lists = word_lists("chinese")
    ordinary = f"(?!{any_of(lists['ordinary'])})"
    start = f"(?:(?<!{_HAN})|(?<=[和与與由跟给請请让]))"
    end = f"(?=(?!{_HAN})|{any_of(lists['after a person'])})"
    surname, letter = any_of(lists["surnames"]), any_character(lists["name characters"])
    person = f"{ordinary}{surname}{letter}{{1,2}}"
    common = f"{ordinary}[王李张張刘劉陈陳杨楊赵趙吴吳孙孫徐郭邓]{letter}"
    place, ending = any_of(lists["places"]), any_of(lists["company endings"]) + "(?!生)"
    content = f"(?:(?!{any_character(lists['grammar'])}){_HAN})"
    rare = f"{ordinary}{surname}(?:{letter}{content}|{content}{letter})"
    company_start = f"(?:(?<!{_HAN})|(?<=[在是于於和与與了的])|(?<=加入))"
    return compiled(
        (ORGANIZATION, f"({any_of(lists['organizations'])}(?:{ending})?)"),
        (ORGANIZATION, f"{company_start}{ordinary}({place}{content}{{0,8}}?{ending})"),
        (ORGANIZATION, f"{company_start}{ordinary}({content}{{2,10}}?(?:股份)?有限公司)"),
        (ORGANIZATION, f"{person}(?:是|担任|擔任){ordinary}({content}{{2,8}})的{ROLE}"),
        # A run that holds a place by chance, such as 发展中国家, is taken and has no type.
        ("", f"({any_of(lists['false places'])})"),
        (PLACE, f"({place}(?:省|市(?![场場民长長]))?)"),
        (PERSON, f"{start}({person})(?={any_of(lists['titles after'])})"),
        (PERSON, f"(?:{any_of(lists['titles before'])}|{ROLE})是? ?({person}){end}"),
        (PERSON, f"{start}({ordinary}{surname}{letter}{{2}}){end}"),
        (PERSON, f"{start}({common}){end}"),
        # With a title and a clear end, one rare character in the given name is no obstacle.
        (PERSON, f"(?:{any_of(lists['titles before'])}|{ROLE})是? ?({rare})(?=说|表示|(?!{_HAN}))"),
        (PERSON, f"{start}({rare})(?:先生|女士|教授|博士)"),
    )
