"""Finds options in an operator's definition, so that tables and keys can be told apart.

It only looks: the extension is the judge of what is valid.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

TOKEN = re.compile(
    r"""--[^\n]* | /\*.*?\*/ | ( (?:'[^']*')+ | (?:"[^"]*")+ | (?:`[^`]*`)+ | \[[^\]]*\] | [\w$]+ | [<>!=]= | \S )""",
    re.VERBOSE | re.DOTALL,
)


def fold(name: str) -> str:
    """SQL names ignore letter case in ASCII only."""
    return name.encode().lower().decode()


def quote(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


@dataclass(frozen=True)
class Phrase:
    """A stretch of a definition: a value, a list or a record."""

    tokens: Sequence[re.Match[str]]

    @classmethod
    def of(cls, source: str) -> "Phrase":
        return cls([token for token in TOKEN.finditer(source) if token[1]])

    def __getitem__(self, part: slice) -> "Phrase":
        return Phrase(self.tokens[part])

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def words(self) -> list[str]:
        return [fold(token[0]) for token in self.tokens]

    @property
    def span(self) -> tuple[int, int]:
        return self.tokens[0].start(), self.tokens[-1].end()

    @property
    def source(self) -> str:
        return self.tokens[0].string[slice(*self.span)] if self.tokens else ""

    @property
    def name(self) -> str:
        """The value as a name: without quotes or parentheses, and folded."""
        if self.words[:1] == ["("]:
            return self[1:-1].name
        text = fold(self.source)
        if len(self) == 1 and text[0] in "'\"`":
            return text[1:-1].replace(text[0] * 2, text[0])
        return text[1:-1] if len(self) == 1 and text[0] == "[" else text

    def items(self) -> Iterator["Phrase"]:
        """What lies between the commas. A value without parentheses is its own single item."""
        inside = self[1:-1] if self.words[:1] == ["("] else self
        depth = start = 0
        for position, word in enumerate([*inside.words, ","]):
            depth += (word == "(") - (word == ")")
            if word == "," and depth == 0:
                if position > start:
                    yield inside[start:position]
                start = position + 1

    def all(self, option: str) -> list["Phrase"]:
        return [item[2:] for item in self.items() if item[1:2].words == ["="] and item[:1].name == option]

    def get(self, option: str) -> "Phrase":
        """Empty where the option is absent."""
        return next(iter(self.all(option)), Phrase(()))

    def records(self, option: str) -> list["Phrase"]:
        """Those of an option that is repeated, or that holds a list of them."""
        lists = (value.items() if value.words[:2] == ["(", "("] else [value] for value in self.all(option))
        return [record for records in lists for record in records]

    def is_on(self, option: str) -> bool:
        return self.get(option).name in ("true", "yes", "1")

    def names(self, columns: Sequence[str]) -> list[str]:
        """A list of names. One string holds several, unless it is itself among the folded `columns`."""
        items = list(self.items())
        if len(items) == 1 and items[0].source[0] == "'" and items[0].name not in columns:
            return [name.strip() for name in items[0].name.split(",")]
        return [item.name for item in items]
