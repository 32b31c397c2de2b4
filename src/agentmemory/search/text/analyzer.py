"""Turns text into search terms, the same way for records and for queries."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache, partial
from itertools import chain, filterfalse
from typing import TypeVar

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
_FEW = 5000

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
_DIGIT = re.compile(r"\d")
_ORDINARY = re.compile(r"[^\W\d_]+(?:[-'][^\W\d_]+)?|\d{1,4}(?:st|nd|rd|th)?|..?")
_PROSE_WORD = re.compile(r"\b[a-z\u00df-\u00f6\u00f8-\u024f]{3,40}\b")
_SCRIPTS = (("russian", re.compile("[\u0400-\u04ff]+")), ("arabic", re.compile("[\u0620-\u06ff]+")))
# These only ever part words. Without them, `save(path),` is two chunks that were seen before.
_SEPARATORS = b'!"$%&()*,;<=>?[]^`{|}~'
_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
_QUESTION_END = re.compile(r"\?(?!\S)")
_PLAIN_LETTERS = str.maketrans("đĐłŁøØıİ’", "dDlLoOiI'")


T = TypeVar("T")


class _Remembered(dict[str, T]):
    """A function's results for short texts. Nearly every word is a hit, and `lru_cache` spends
    longer on keeping its order than on finding one."""

    def __init__(self, compute: Callable[[str], T], most: int = _CACHE_SIZE) -> None:
        self._compute, self._most = compute, most

    def __missing__(self, text: str) -> T:
        result = self._compute(text)
        if len(text) <= _MAX_CACHED_LENGTH:
            if len(self) >= self._most:
                self.clear()
            self[text] = result
        return result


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
        self._stems = _Remembered(self._stem)
        self._chunk_terms = _Remembered(self._terms_of_chunk)

    def index_terms(self, text: str) -> list[str]:
        """Every term of a record, in order and with repeats, and then those of its language."""
        terms = self.plain_terms(text)
        language = languages.language_of(text)
        if not terms or language is None or language == self._latin == languages.ENGLISH:
            return terms
        return [*terms, *self.stems_in(language, text), languages.mark(language)]

    def plain_terms(self, text: str) -> list[str]:
        """The terms that a text has whatever its language."""
        *questions, rest = _QUESTION_END.split(text.replace("？", "?"))
        terms: list[str] = []
        for question in questions:
            terms += self._terms(question)
            if question[-1:].strip() and self._terms(question.rsplit(None, 1)[-1]):
                terms.append(QUESTION_MARK)
        return terms + self._terms(rest)

    def stem(self, word: str) -> str:
        return self._stems[word] if len(word) > 2 and word.isalpha() else word

    def stems_in(self, language: str | None, text: str) -> list[str]:
        """The terms that a text gains by being in this language."""
        if language is None or language in (self._latin, languages.OTHER):
            return []
        words = filterfalse(languages.STOP_WORDS[language].__contains__, _prose_words(text))
        return [_stem_in(language, word) for word in words]

    def query_terms(self, text: str) -> list[str]:
        """The distinct terms worth searching for, in order."""
        return list(dict.fromkeys(map(self.stem, self.query_words(text))))

    def query_words(self, text: str) -> list[str]:
        """The words behind `query_terms`: not yet stemmed, and with repeats."""
        stop_words = _stop_words(self._latin, languages.language_of(text))
        telling = text if text.isascii() else languages.UNSPACED_STOP_WORDS.sub(" ", text)
        words = list(filterfalse(stop_words.__contains__, _query_words(telling)))
        return words or list(_query_words(text))

    def query_stems(self, text: str, among: Iterable[str]) -> dict[str, list[str]]:
        """For a query's terms, what each would be in a text of one of these languages."""
        others = [language for language in among if language not in (self._latin, languages.OTHER)]
        return {
            self.stem(_fold(word).casefold()): [_stem_in(language, word) for language in others]
            for word in (_prose_words(text) if others else ())
        }

    def _terms(self, text: str) -> list[str]:
        return list(chain.from_iterable(map(self._chunk_terms.__getitem__, _chunks(text))))

    def _terms_of_chunk(self, chunk: str) -> tuple[str, ...]:
        return tuple(map(self.stem, _words(chunk, for_index=True)))

    def _stem(self, word: str) -> str:
        scripts = () if word.isascii() else _SCRIPTS
        language = next((name for name, script in scripts if script.fullmatch(word)), self._latin)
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
    # Any query may need these, and nltk takes half a second and 18 MB to import.
    if language in languages.LATIN_LANGUAGES:
        return partial(_latin_stem, language)
    from nltk.stem.snowball import SnowballStemmer

    stem: Callable[[str], str] = SnowballStemmer(language).stem
    return stem


def _latin_stem(language: str, word: str) -> str:
    # A stemmer must not be shared by threads, and a new one costs less than the word.
    return str(Stemmer(language, maxCacheSize=0).stemWord(word))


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


def _chunks(text: str) -> list[str]:
    """Pieces that each give the same words alone as they do in the text."""
    # An arrow follows each line's number in a file that an agent has read.
    encoded = text.replace("→", " ").encode(errors="surrogatepass")
    return encoded.translate(_TO_SPACES).decode(errors="surrogatepass").split()


_QUERY_WORDS = _Remembered(lambda chunk: _words(chunk, for_index=False), _FEW)


def _query_words(text: str) -> Iterator[str]:
    return chain.from_iterable(map(_QUERY_WORDS.__getitem__, _chunks(text)))


def _words(chunk: str, *, for_index: bool) -> list[str]:
    if chunk.isascii():
        if chunk.isdigit() or (chunk.isalpha() and (chunk.islower() or chunk.istitle())):
            return [chunk.lower()[:MAX_TERM_LENGTH]]  # Most are plain words, with no parts.
        return _spaced_words(chunk, for_index=for_index)
    words: list[str] = []
    for position, piece in enumerate(_STANDALONE.split(_fold(chunk))):
        if position % 2 == 0:
            words += _spaced_words(piece, for_index=for_index)
            continue
        words += (piece[start : start + 2] for start in range(len(piece) - 1))
        if for_index or len(piece) == 1:
            words += piece
    return words


def _fold(text: str) -> str:
    decomposed = unicodedata.normalize("NFKD", text.translate(_PLAIN_LETTERS))
    return unicodedata.normalize("NFC", _ACCENTS.sub("", decomposed))


def _spaced_words(text: str, *, for_index: bool) -> list[str]:
    words: list[str] = []
    for compound in [text] if text.isalnum() else _COMPOUND.findall(text.replace("\\", "/")):
        names = [compound] if compound.isalnum() else _NAME.findall(compound)
        if len(names) > 1:
            found = _NUMBER.findall(compound) if _DIGIT.search(compound) else []
            numbers = [each for each in found if len(each) <= MAX_TERM_LENGTH]
            words += numbers
            if for_index:
                # 3.11.7 is a release of 3.11.
                words += [each.rpartition(".")[0] for each in numbers if each.count(".") == 2]
            elif numbers == [compound.lstrip("vV")]:
                continue
            if len(compound) <= MAX_TERM_LENGTH and compound not in numbers:
                words.append(compound.casefold())
            folder, _, file_name = compound.rpartition("/")
            if folder and not _NAME.fullmatch(file_name):
                words.append(file_name.casefold()[:MAX_TERM_LENGTH])
        for name in names:
            words += _name_words(name.removesuffix("'s"))
    return words


def _name_words(name: str) -> tuple[str, ...]:
    """The name without underscores, so that snake and camel case meet, and then its parts."""
    whole = name.replace("_", "").casefold()
    if whole == name or len(name) > 2 * MAX_TERM_LENGTH:
        return (whole[:MAX_TERM_LENGTH],) if whole else ()
    return _with_parts(name)


@lru_cache(_FEW)
def _with_parts(name: str) -> tuple[str, ...]:
    parts = [part.casefold() for part in _WORD_BOUNDARY.split(name) if part]
    words = ["".join(parts), *parts] if len(parts) > 1 else parts
    return tuple(word[:MAX_TERM_LENGTH] for word in words)
