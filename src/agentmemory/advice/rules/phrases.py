"""Reads what follows a "never": a verb, and the commands or paths that it is about."""

import re
from collections.abc import Iterator

from agentmemory.advice.rules.bans import Ban, CommandBan, PathBan
from agentmemory.common.tool_calls import programs
from agentmemory.common.tool_calls.files import Access

CONDITION = "if|when|whenever|while|unless|until|before|after|during|without|except|once|where"
PREPOSITION = "in|inside|on|for|from|to|with|within|under|at|against|outside|as|via|by|into|over"
HERE = r"(?:here|(?:in|for|on) (?:this|the|our) (?:repo|repository|project|codebase|monorepo))"

_QUOTED = re.compile(r"`[^`\n]+`|(?<!\w)(?:\"[^\"\n]+\"|'[^'\n]+'|“[^“”\n]+”)(?!\w)")
# Stands for a quoted span while the sentence around it is read.
_MASK = re.compile(r"\ue000(\d+)\ue001")
_ACCESSES: dict[str, tuple[Access, ...]] = {
    r"(?:hand-)?edit|modify|change|alter|overwrite|write(?: to)?": ("change",),
    r"delete|remove": ("delete",),
    r"touch": ("change", "delete"),
}
_VERB = re.compile(
    rf"(?i)(?:manually |directly )?(run|execute|invoke|use|call|pass|{'|'.join(_ACCESSES)})(?: |$)"
)
_GIT = re.compile(
    r"(?i)(?:git )?(?:(?P<force>force[- ]push)|(?P<verb>push|commit))"
    r"(?:(?: directly| straight)? (?:to|on) (?:the )?(?P<branch>\S+)(?: branch)?)?"
)
# One word, but no hedge such as "usually".
_BRANCH = re.compile(r"(?i)(?![a-z]+ly$)\S+")
# What may follow the object and leave the prohibition as wide as it was.
_IDLE_ENDING = re.compile(
    rf"(?i)(?: (?:{HERE}|directly|by hand|manually|yourself|ever|again|at all|any ?more|please))+$"
)
_NEW_CLAUSE = (
    r"(?:use|run|it|it's|its|they|they're|this|that|we|which|always|instead|so|prefer|even|just"
    r"|see|please|never|don't|do not|regenerate|and|because|since)\b"
)
_CLAUSE_END = re.compile(
    rf"(?i);|(?:[—–]|: | --? (?=[a-z]+ ))(?! ?(?:{CONDITION}|{PREPOSITION})\b)"
    rf"|(?:, |\()(?={_NEW_CLAUSE})"
    r"| (?:because|since|as (?:it|they|this|that)|and (?:never|don't|do not|always|use))\b"
)
_PROSE = re.compile(
    rf"(?i){CONDITION}|{PREPOSITION}|the|an?|any|this|that|these|those|it|them|my|your|our|and|or"
    r"|there|then|is|are|was|will|twice|first|too|more|than|locally|alone|together|now|yet"
    r"|anything|everything|commands?|files?"
)
_WELL_KNOWN = re.compile(r"sudo|npx|pnpx|bunx|uvx|pipx|curl|wget|ssh|scp|rsync|psql|mysql|grep|sed")
_PLACEHOLDER = re.compile(r"<[^<>]*>|\.\.\.|…")
_PATH = re.compile(
    r"(?i)(?:(?:any )?(?:of )?(?:the )?(?:generated )?(?:files?|anything|code) (?P<within>in|under"
    r"|inside) )?(?:the |any )?(?:generated )?(?P<path>\S+)"
    r"(?: (?P<noun>folder|dir|directory|files?))?"
)
_LOOKS_LIKE_A_PATH = re.compile(
    r"[~.\w*@\[\]:-]*[/\\][^\s(){}]*|[\w*.-]*\.[\w*-]+|[A-Z][a-z]+file|LICENSE"
)


class Phrases:
    """Reads the clauses of one text, whose quoted spans it keeps."""

    def __init__(self) -> None:
        self._spans: list[re.Match[str]] = []

    def masked(self, text: str) -> str:
        """The text with a mark for each quoted span, so that no word in one is taken for prose."""

        def mask(span: re.Match[str]) -> str:
            self._spans.append(span)
            return f"\ue000{len(self._spans) - 1}\ue001"

        return _QUOTED.sub(mask, text.replace("\ue000", ""))

    def unmasked(self, text: str) -> str:
        return _MASK.sub(lambda mask: self._spans[int(mask[1])][0], text)

    def bans(self, clause: str) -> list[Ban]:
        """All that the clause forbids, or nothing: words that are not understood may narrow it."""
        head = _CLAUSE_END.split(clause, maxsplit=1)[0].strip(" ,)")
        found: list[Ban] = []
        verbs: list[str] = []
        has_object = False
        for item in re.split(r"(?i),? n?or |, ", head):
            phrase = _IDLE_ENDING.sub("", f" {item}").lstrip()
            if git := self._git_bans(phrase, found):
                found += git
                continue
            if verb := _VERB.match(phrase):
                # "Edit or delete X" gives both verbs one object.
                verbs = [verb[1].lower()] if has_object else [*verbs, verb[1].lower()]
                phrase, has_object = phrase[verb.end() :], False
            if phrase:
                bare = "directly" in item.lower()
                bans = [self._ban(each, phrase, bare, is_first=bool(verb)) for each in verbs]
                if not bans or None in bans:
                    return []
                found += filter(None, bans)
                has_object = True
        return found

    def recommended(self, sentence: str) -> Iterator[tuple[str, ...]]:
        """The commands that a sentence says to use."""
        for advice in re.finditer(r"(?i)\b(?:use|run|prefer|through|via) ([^;,()—]+)", sentence):
            words: list[str] = []
            for word in re.sub(r"(?<=[^\s.])[.!]$", "", advice[1]).split():
                if _PROSE.fullmatch(word) or word in ("instead", "here"):
                    break
                words += self._text_of(word).split()
            if words := [word for word in words if not _PLACEHOLDER.fullmatch(word)]:
                yield tuple(words)

    def _text_of(self, phrase: str) -> str:
        return _MASK.sub(lambda mask: self._spans[int(mask[1])][0][1:-1], phrase)

    def _git_bans(self, phrase: str, earlier: list[Ban]) -> list[Ban]:
        git, last = _GIT.fullmatch(phrase), earlier[-1] if earlier else None
        if not git and isinstance(last, CommandBan) and last.branch and _BRANCH.fullmatch(phrase):
            return [CommandBan(last.words, branch=self._text_of(phrase))]  # "to main or master"
        if git is None or not (git["force"] or git["branch"]):
            return []
        words = ("git", "push", "--force") if git["force"] else ("git", git["verb"].lower())
        return [CommandBan(words, branch=git["branch"] and self._text_of(git["branch"]))]

    def _ban(self, verb: str, phrase: str, bare: bool, *, is_first: bool) -> Ban | None:
        for verbs, accesses in _ACCESSES.items():
            if re.fullmatch(verbs, verb):
                return self._path_ban(phrase, accesses)
        return self._command_ban(phrase, bare, must_run=is_first and verb in ("run", "execute"))

    def _path_ban(self, phrase: str, accesses: tuple[Access, ...]) -> PathBan | None:
        named = _PATH.fullmatch(phrase)
        if named is None:
            return None
        path = self._text_of(named["path"])
        is_quoted = path != named["path"]
        # "The config file" is a description, and "the vendor folder" is a name.
        is_folder = (named["noun"] or "").lower() in ("folder", "dir", "directory")
        is_named = is_folder or (is_quoted and (named["within"] or named["noun"]))
        if _PROSE.fullmatch(path) or not path.strip("./*") or "://" in path:
            return None
        if (named["noun"] or "").lower() == "files" and re.fullmatch(r"\.[\w.]+", path):
            path = f"*{path}"
        looks_like_one = _LOOKS_LIKE_A_PATH.fullmatch(path.replace(" ", "_"))
        return PathBan(path, accesses) if is_named or looks_like_one else None

    def _command_ban(self, phrase: str, bare: bool, *, must_run: bool) -> CommandBan | None:
        """`must_run` says that the verb alone shows this to be a command, as "use" does not."""
        phrase, is_plain = re.subn(r"(?i)^(?:a )?(?:bare|plain|raw) ", "", phrase)
        phrase = re.sub(r"(?i)^the (.+) (?:command|flag|option|script)$", r"\1", phrase)
        is_quoted = bool(_MASK.fullmatch(phrase))
        if not is_quoted and (_MASK.search(phrase) or any(map(_PROSE.fullmatch, phrase.split()))):
            return None
        text = self._text_of(phrase).removeprefix("$ ")
        words = tuple(word for word in text.split() if not _PLACEHOLDER.fullmatch(word))
        if not words or re.search(r"[|&;()<>]", " ".join(words)):
            return None
        has_flag = any(re.match(r"--?[A-Za-z]", word) for word in words)
        # Not "migrations" or "untrusted code".
        is_a_name = len(words) < 4 and not re.search(r"[A-Z]|(?:s|ed|ing|ive|ly)$", words[0])
        is_script = re.search(r"\.(?:sh|py|js|ts|rb|ps1)$|/", words[0])
        if has_flag or _is_known(words) or (must_run and (is_quoted or is_a_name or is_script)):
            return CommandBan(words, bare=bare or bool(is_plain))
        return None


def _is_known(words: tuple[str, ...]) -> bool:
    kinds = (programs.TAKES_SUBCOMMAND, programs.INTERPRETER, programs.FILE_UTILITY, _WELL_KNOWN)
    checkers = (programs.TESTER, programs.LINTER, programs.BUILDER, programs.FORMATTER)
    return any(kind.fullmatch(words[0]) for kind in (*kinds, *checkers))
