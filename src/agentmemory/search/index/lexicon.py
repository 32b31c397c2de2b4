"""The indexed words, for matching misspellings and abbreviations."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable
from string import ascii_lowercase

_PREFIX = 3
_LONGEST_WORD = 20
# An abbreviation leaves out at most this many letters of a stem.
_MOST_LEFT_OUT = 6
# More new words than this are quicker to sort in together.
_MOST_INSERTED = 200
# A short string, with its places in a dict and a list.
_WORD_BYTES = 130


def is_word(term: str) -> bool:
    """Anything else is a name, a number or a hash, where one character makes it another thing."""
    return _PREFIX <= len(term) <= _LONGEST_WORD and term.isalpha()


class Lexicon:
    """It may lag behind removals: what it suggests still has to be found in the postings."""

    def __init__(self) -> None:
        # A set would take twice the memory.
        self._words: dict[str, None] = {}
        self._in_order: list[str] = []

    @property
    def nbytes(self) -> int:
        return _WORD_BYTES * len(self._words)

    def words(self) -> list[str]:
        return list(self._words)

    def add(self, terms: Iterable[str]) -> None:
        new = list(filter(is_word, filter(str.isalpha, set(terms).difference(self._words))))
        self._words |= dict.fromkeys(new)
        if len(new) > _MOST_INSERTED:
            self._in_order = sorted(self._in_order + new)
        else:
            for word in new:
                insort(self._in_order, word)

    def longer_forms(self, term: str) -> list[str]:
        """Such as "authent" for "auth"."""
        if len(term) <= _PREFIX:
            return []
        words = self._in_order
        longer = words[bisect_right(words, term) : bisect_left(words, term + "\U0010ffff")]
        return [word for word in longer if len(word) <= len(term) + _MOST_LEFT_OUT]

    def shorter_forms(self, term: str) -> list[str]:
        """Such as "config" for "configur"."""
        return [term[:end] for end in range(_PREFIX, len(term)) if term[:end] in self._words]

    def corrections(self, word: str, stem: Callable[[str], str]) -> list[str]:
        """The stems one slip of the hand away from a word."""
        if len(word) < 5:
            return []
        term = stem(word)
        letters = set(ascii_lowercase + word)
        # A slip in the ending defeats the stemmer, so the cheap repairs are tried before it too.
        guesses = {*map(stem, _swaps_and_drops(word)), *_swaps_and_drops(term)}
        for cut in range(1, len(term) + 1):
            for letter in letters:
                start = term[:cut] + letter
                guesses.update((start + term[cut:], start + term[cut + 1 :]))
        known = filter(self._words.__contains__, guesses)
        return sorted(guess for guess in known if guess != term and len(guess) > 3)


def _swaps_and_drops(word: str) -> list[str]:
    drops = [word[:at] + word[at + 1 :] for at in range(1, len(word))]
    swaps = [word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)]
    return drops + swaps
