"""Turns text into search terms, the same way for records and for queries."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, filterfalse

from Stemmer import Stemmer

from agentmemory.search.text import english, languages
from agentmemory.settings.search import Language

# Raise it when any text gets other terms: stored keywords are then made again.
VERSION = 3
# Longer runs are encoded data. They are cut, not dropped, so that a pasted hash is found.
MAX_TERM_LENGTH = 64
# Indexed after a word that ends a question, and never searched for: ranking reads it.
QUESTION_MARK = "?"
_MAX_CACHED_LENGTH = 200
_CACHE_SIZE = 30_000

# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = (
    "\u0e01-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf"
    "\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
)
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
_STANDALONE = re.compile(f"([{_UNSPACED}]+|[{_EMOJI}])")
# \w leaves out the vowel signs of Indic scripts, which would cut their words apart.
_LETTERS = r"[\w\u0900-\u0963\u0966-\u0dff]+"
_NAME = re.compile(rf"{_LETTERS}(?:'{_LETTERS})*(?:(?:\+\+|#)(?!\w))?")
_COMPOUND = re.compile(rf"{_NAME.pattern}(?:[./:@-]{{1,3}}{_NAME.pattern})*")
_WORD_BOUNDARY = re.compile(r"_+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})")
_ACCENTS = re.compile(
    "(?<=[A-Za-z\u0370-\u03ff\u0415\u0435])[\u0300-\u036f]+|[\u0591-\u05bd\u064b-\u0652]"
)
# A version, an address or a date, whose parts mean nothing in another order.
_NUMBER = re.compile(r"(?<!\d)(?<!\d[.:])(?:\d+(?:\.\d+)+|\d{4}-\d\d-\d\d(?!\d))")
_ORDINARY = re.compile(r"[^\W\d_]+(?:[-'][^\W\d_]+)?|\d{1,4}(?:st|nd|rd|th)?|..?")
_PROSE_WORD = re.compile(r"\b[a-z\u00df-\u00f6\u00f8-\u024f]{3,40}\b")
_SCRIPTS = (("russian", re.compile("[\u0400-\u04ff]+")), ("arabic", re.compile("[\u0620-\u06ff]+")))
_PLAIN_LETTERS = str.maketrans("đĐłŁøØıİ’", "dDlLoOiI'")


class Analyzer:
    """Stems words, folds accents, and keeps identifiers and paths both whole and split.

    Terms hold no whitespace and no double quote. Stop words are indexed and left out of queries,
    so a query made only of them still finds its literal matches.

    A word's script chooses its stemmer, and `language` does for the Latin script. A text in
    another Latin language gets that language's stems besides, such as "verbind~german": a query
    is too short to tell its language, so it tries each one, and the suffix keeps them apart.
    """

    def __init__(self, language: Language = "english") -> None:
        self.language = language
        self._latin = language if language in languages.LATIN_LANGUAGES else languages.ENGLISH
        self._base_forms = english.BASE_FORMS if self._latin == languages.ENGLISH else {}
        self.stem = lru_cache(_CACHE_SIZE)(self._stem)
        self._cached_terms = lru_cache(_CACHE_SIZE)(self._chunk_terms)

    def index_terms(self, text: str) -> list[str]:
        """Every term of a record, in order and with repeats, and then those of its language."""
        terms = self.plain_terms(text)
        language = languages.language_of(text)
        if not terms or language is None or language == self._latin == languages.ENGLISH:
            return terms
        return [*terms, *self.stems_in(language, text), languages.mark(language)]

    def plain_terms(self, text: str) -> list[str]:
        """The terms that a text has whatever its language."""
        chunks = text.split()
        if max(map(len, chunks), default=0) <= _MAX_CACHED_LENGTH:
            return list(chain.from_iterable(map(self._cached_terms, chunks)))
        return list(chain.from_iterable(map(self._terms_of_any_chunk, chunks)))

    def stems_in(self, language: str | None, text: str) -> list[str]:
        """The terms that a text gains by being in this language."""
        if language is None or language in (self._latin, languages.OTHER):
            return []
        words = filterfalse(languages.STOP_WORDS[language].__contains__, _prose_words(text))
        return [_stem_in(language, word) for word in words]

    def query_terms(self, text: str) -> list[str]:
        """The distinct terms worth searching for, in order."""
        return list(dict.fromkeys(self.stem(word) for word in self.query_words(text)))

    def query_words(self, text: str) -> list[str]:
        """The words behind `query_terms`: not yet stemmed, and with repeats."""
        stop_words = _stop_words(self._latin, languages.language_of(text))
        words = _words(languages.UNSPACED_STOP_WORDS.sub(" ", text), for_index=False)
        return [word for word in words if word not in stop_words] or list(
            _words(text, for_index=False)
        )

    def query_stems(self, text: str, among: Iterable[str]) -> dict[str, list[str]]:
        """For a query's terms, what each would be in a text of one of these languages."""
        others = [language for language in among if language not in (self._latin, languages.OTHER)]
        return {
            self.stem(_fold(word).casefold()): [_stem_in(language, word) for language in others]
            for word in (_prose_words(text) if others else ())
        }

    def _terms_of_any_chunk(self, chunk: str) -> tuple[str, ...]:
        if len(chunk) > _MAX_CACHED_LENGTH:
            return self._chunk_terms(chunk)
        return self._cached_terms(chunk)

    def _chunk_terms(self, chunk: str) -> tuple[str, ...]:
        terms = tuple(map(self.stem, _words(chunk, for_index=True)))
        return (*terms, QUESTION_MARK) if terms and chunk.endswith(("?", "？")) else terms

    def _stem(self, word: str) -> str:
        if len(word) < 3 or not word.isalpha():
            return word
        language = next((name for name, script in _SCRIPTS if script.fullmatch(word)), self._latin)
        return _stemmer(language)(self._base_forms.get(word, word)) or word


def names_one_thing(term: str) -> bool:
    """A name, a path, a version or a long number; not a word, a count or a year."""
    return not _ORDINARY.fullmatch(term)


@cache
def shared_analyzer(language: Language) -> Analyzer:
    """One analyzer for the whole process, so that its caches are filled and paid for once."""
    return Analyzer(language)


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    # Nearly every store holds English, and nltk takes half a second and 18 MB to import.
    if language == languages.ENGLISH:
        return _english_stem
    from nltk.stem.snowball import SnowballStemmer

    stem: Callable[[str], str] = SnowballStemmer(language).stem
    return stem


def _english_stem(word: str) -> str:
    # A stemmer must not be shared by threads, and a new one costs less than the word.
    return str(Stemmer(languages.ENGLISH, maxCacheSize=0).stemWord(word))


@lru_cache(_CACHE_SIZE)
def _stem_in(language: str, word: str) -> str:
    return _fold(_stemmer(language)(word)) + languages.mark(language)


def _prose_words(text: str) -> list[str]:
    """With their accents, which the stemmers' rules rely on."""
    return _PROSE_WORD.findall(unicodedata.normalize("NFC", text.lower()))


@cache
def _stop_words(usual: str, found: str | None) -> frozenset[str]:
    own = languages.STOP_WORDS.get(found or usual, languages.STOP_WORDS[usual])
    return frozenset(_fold(word).casefold() for word in own | languages.OTHER_STOP_WORDS)


def _words(text: str, *, for_index: bool) -> Iterator[str]:
    if text.isascii():
        yield from _spaced_words(text, for_index=for_index)
        return
    for position, piece in enumerate(_STANDALONE.split(_fold(text))):
        if position % 2 == 0:
            yield from _spaced_words(piece, for_index=for_index)
            continue
        yield from (piece[start : start + 2] for start in range(len(piece) - 1))
        if for_index or len(piece) == 1:
            yield from piece


def _fold(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.translate(_PLAIN_LETTERS))
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))


def _spaced_words(text: str, *, for_index: bool) -> Iterator[str]:
    for compound in _COMPOUND.findall(text.replace("\\", "/")):
        if compound.isascii() and compound.isalpha() and (compound.islower() or compound.istitle()):
            yield compound.lower()[:MAX_TERM_LENGTH]  # Most are plain words, with no parts.
            continue
        names = _NAME.findall(compound)
        if len(names) > 1:
            numbers = [each for each in _NUMBER.findall(compound) if len(each) <= MAX_TERM_LENGTH]
            yield from numbers
            if for_index:
                # 3.11.7 is a release of 3.11.
                yield from (each.rpartition(".")[0] for each in numbers if each.count(".") == 2)
            elif numbers == [compound.lstrip("vV")]:
                continue
            if len(compound) <= MAX_TERM_LENGTH and compound not in numbers:
                yield compound.casefold()
            folder, _, file_name = compound.rpartition("/")
            if folder and not _NAME.fullmatch(file_name):
                yield file_name.casefold()[:MAX_TERM_LENGTH]
        for name in names:
            yield from _name_words(name.removesuffix("'s"))


def _name_words(name: str) -> Iterator[str]:
    """The name without underscores, so that snake and camel case meet, and then its parts."""
    whole = name.replace("_", "").casefold()
    if whole:
        yield whole[:MAX_TERM_LENGTH]
    if whole != name and len(name) <= 2 * MAX_TERM_LENGTH:
        parts = [part for part in _WORD_BOUNDARY.split(name) if part]
        if len(parts) > 1:
            yield from (part.casefold()[:MAX_TERM_LENGTH] for part in parts)
