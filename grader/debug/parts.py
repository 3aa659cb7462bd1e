"""The pieces of which the terminal and the page are both made. All their text is plain, never markup."""

from collections.abc import Collection, Sequence

from msgspec import Struct


class Code(Struct, frozen=True):
    """Text whose lines and spaces matter."""

    text: str


class Headline(Struct, frozen=True):
    """A line to stand out."""

    text: str


class Table(Struct, frozen=True):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    # The positions of the rows that are wrong.
    marked: Collection[int] = ()


# A bare string is a paragraph.
Part = str | Code | Headline | Table


class Section(Struct, frozen=True):
    title: str
    parts: Sequence[Part]
