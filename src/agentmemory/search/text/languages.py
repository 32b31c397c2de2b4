"""Tells a text's language from its script and its commonest words."""

import re
from typing import Final

from agentmemory.search.text import english

ENGLISH: Final = "english"
# Not English, and no language that is told by its words: another script, or many accents.
OTHER: Final = "other"
MARK: Final = "~"

# Languages that share the Latin script, and have a stemmer. Of equals, the earlier one is chosen.
_COMMON_WORDS = {
    "spanish": """al como cómo con cuando cuándo cuál de del desde donde dónde el en entre es esta
        este está están fue hay la las lo los más muy para pero por porque que qué se ser sin sobre
        son su sus también todos un una y ya""",
    "german": """ab aber auch auf aus bei beim bis das dass dem den der des die diese durch ein eine
        einem einen einer es für haben hat ich im immer ist kann kein keine mit muss nach nicht noch
        nur oder sich sie sind soll und uns vom von vor war warum welche wenn werden wie wir wird wo
        wurde zu zum zur über""",
    "french": """au aux avec ce ces cette dans de des du elle en est et faut il ils je la le les
        mais ne nous ont ou où par pas pour pourquoi quand que quel quelle qui sans se son sont sur
        un une vous à été être""",
    "portuguese": """ao com como da das de dos em está estão foi isso mais mas na nas nos não o onde
        os ou para pela pelo por porque quando que se sem ser seu sua são também um uma à é""",
    "italian": """al alla anche che ci con da dal degli dei del della delle di dopo dove gli ha il
        la le lo ma nel nella non ogni per perché più quando questa questo se si sono su sul un una
        è""",
    "dutch": """aan als bij dat de deze die dit door een en geen heeft het hoe ik maar met moet naar
        niet nog om ook op te uit van voor waarom wij worden wordt zijn""",
    "swedish": """att av den det efter en ett från för har hur inte jag kan med men måste när och om
        på ska som till var varför vi är""",
    "danish": """af blev den der det efter en er et fra har hvad hvordan hvorfor ikke jeg kan med
        men når og om på skal som til ved vi""",
    "norwegian": """av ble den det en er et etter fra har hva hvordan hvorfor ikke jeg kan med men
        må når og om på skal som til ved vi å""",
    "finnish": """ei että ja jos jälkeen kanssa koska kuin kun miksi mikä miten mutta myös ole oli
        ovat se tai tämä vain""",
    "hungarian": """az csak egy ez hogy hogyan kell meg mert miért már még nem után vagy van volt
        és""",
    "romanian": """care ce cu cum când dar de din după este fost la mai nu o pe pentru se sunt să un
        în și şi""",
}
# Each of these is also a word of English or of code, so that one alone proves nothing.
_AMBIGUOUS = """ab af al als au aux av az bis ce ci com con cu cum da dal das dat de del den der des
    di die din dit door dos du ei el em en er es est et ez fra ha har hat hay hoe il im ja la las le
    les lo los ma mas med meg men met mit na nas ne nem non nos nu o og ole om op os ou par para pe
    per pour sans se sem ser si sin ska som son su sur te til till um un van var vi volt von war wo
    y care"""
# Their stemmers are chosen word by word, by script.
_OTHER_STOP_WORDS = """
а без бы был была были было в во все вы где да для до его ее если есть же за зачем и из или их к как
какая какие какой когда кто ли мы на нас не нет но о об он она они от по почему при с со так то у
уже чем что чтобы это этот я
أن إلى التي الذي على عن في كيف لا لماذا ما ماذا مع من هذا هذه هل هو هي
"""
# Chinese and Japanese have no spaces, so their particles and question words are cut out of a query.
UNSPACED_STOP_WORDS = re.compile(
    "为什么|什么|怎么样?|如何|哪里|哪个|这个|那个|一个|一下|我们|你们|可以|是否|帮我|[请的了吗呢吧是和我你把]"
    "|なぜ|どう|どこ|ください|ですか?|ますか?|ました|して|した|する|[のはがをにでと]"
)

STOP_WORDS = {name: frozenset(words.split()) for name, words in _COMMON_WORDS.items()}
STOP_WORDS[ENGLISH] = english.STOP_WORDS
OTHER_STOP_WORDS = frozenset(_OTHER_STOP_WORDS.split())
LATIN_LANGUAGES = tuple(STOP_WORDS)

_FOREIGN_WORDS = frozenset(" ".join(_COMMON_WORDS.values()).split())
_WEAK_WORDS = frozenset(_AMBIGUOUS.split())
_READ_CHARACTERS = 600
# Prose has several times this share of such words. A listing may hold one or two by chance.
_LEAST_COMMON_SHARE = 1 / 16
_LEAST_FOREIGN_SHARE = 1 / 4
_LATIN = "a-z\u00c0-\u024f\u1e00-\u1eff"
# Dashes, quotes, arrows and boxes are in much of what agents print, and are no letters.
_MAYBE_FOREIGN = re.compile(r"[^\x00-\x7f\u2010-\u2027\u2190-\u21ff\u2500-\u25ff]")
_LATIN_WORD = re.compile(rf"[{_LATIN}]+")
# Ideographs and kana are written without spaces, and about two of them make a word.
_OTHER_WORD = re.compile(rf"[\u3040-\u9fff]{{1,2}}|[^\W\d_{_LATIN}\u3040-\u9fff]{{2,}}")


def language_of(text: str) -> str | None:
    """One of `LATIN_LANGUAGES`, or OTHER. None if its opening does not tell, as with most code."""
    opening = text[:_READ_CHARACTERS].lower()
    chunks = opening.split()
    in_english = len(english.STOP_WORDS.intersection(chunks))
    accented = 0.0
    if not opening.isascii() and _MAYBE_FOREIGN.search(opening):
        latin, other = _LATIN_WORD.findall(opening), len(_OTHER_WORD.findall(opening))
        if other > _LEAST_FOREIGN_SHARE * (other + len(latin)):
            return OTHER
        accented = sum(not word.isascii() for word in latin if len(word) > 1) / max(len(latin), 1)
    common = _FOREIGN_WORDS.intersection(chunks)
    least = max(2, _LEAST_COMMON_SHARE * 2 * len(chunks), 2 * in_english) - (accented > 0)
    if _votes(common) >= least:
        votes = {name: _votes(common & STOP_WORDS[name]) for name in _COMMON_WORDS}
        language = max(votes, key=votes.__getitem__)
        if votes[language] >= least:
            return language
    if in_english:
        return ENGLISH
    return OTHER if accented >= _LEAST_FOREIGN_SHARE else None


def _votes(words: frozenset[str]) -> float:
    return 2 * len(words - _WEAK_WORDS) + 0.75 * len(words & _WEAK_WORDS)


def mark(language: str) -> str:
    """The term that a record in this language is indexed with. No query can spell it."""
    return MARK + language


MARKS = {mark(language): language for language in (*LATIN_LANGUAGES, OTHER)}
