"""Read YAML into typed structs.

Each scalar is read as the type that its place calls for, never by YAML's own guess, so `1e-6` is a number,
`no` stays a word and `010` is ten. A value that cannot be read is reported and replaced by a blank, so that
reading goes on and the other errors are found too.
"""

import math
import re
from typing import Any, TypeVar

import yaml
from msgspec import inspect

from grader.errors import UserError
from grader.rubric.errors import Errors, Path, nearest, unknown
from grader.rubric.policy import read_time

T = TypeVar("T")

MAX_DEPTH = 20
# Counts each use of an alias anew, which is what stops a small file from expanding without end.
MAX_VALUES = 300_000

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NUMBER = re.compile(r"[-+]?(\d+(_\d+)*\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_ANY = inspect.AnyType()
_CONTAINERS: dict[type, tuple[type, ...]] = {
    yaml.MappingNode: (inspect.StructType, inspect.DictType),
    yaml.SequenceNode: (inspect.ListType,),
}
_BLANK = object()


def read(source: bytes, struct: type[T], errors: Errors) -> T:
    root = _compose(source, errors)
    if not isinstance(root, yaml.MappingNode):
        raise UserError(
            f"{errors.file}:1:1: this is not a rubric. One starts with `format: 1`; see `grader init`."
        )
    document: T = _Reader(errors).value(root, inspect.type_info(struct), ())
    return document


def _compose(source: bytes, errors: Errors) -> yaml.Node | None:
    try:
        # The composer recurses in C, so depth is measured before it runs.
        depth = 0
        for event in yaml.parse(source, _LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                line, column = _position(event)
                raise UserError(f"{errors.file}:{line}:{column}: this is nested more than {MAX_DEPTH} deep.")
        root: yaml.Node | None = yaml.compose(source, _LOADER)
    except yaml.reader.ReaderError as error:
        line = source.count(b"\n", 0, error.position) + 1
        raise UserError(f"{errors.file}:{line}:1: this is not UTF-8 text. Save the file as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        line, column = (error.problem_mark.line, error.problem_mark.column) if error.problem_mark else (0, 0)
        message = ", ".join(filter(None, [error.context, error.problem]))
        if error.context_mark and error.context_mark.line != line:
            message += f" (it began on line {error.context_mark.line + 1})"
        text = b"".join(source.splitlines()[line : line + 1])
        if "\xa0".encode() in b"".join(source.splitlines()[max(line - 1, 0) : line + 1]):
            message += ". There is a no-break space here or on the line above: type a plain one"
        elif b"\t" in text:
            message += ". YAML does not allow tabs here: indent with spaces"
        elif "mapping values" in message:
            message += ". Check the indentation, and put quotes around text that contains ': '"
        raise UserError(f"{errors.file}:{line + 1}:{column + 1}: {message}.") from None
    return root


def _position(node: Any) -> tuple[int, int]:
    return node.start_mark.line + 1, node.start_mark.column + 1


def _is_null(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value in ("", "~", "null")


def _options(kind: inspect.Type) -> list[inspect.Type]:
    if isinstance(kind, inspect.Metadata):
        return _options(kind.type)
    if isinstance(kind, inspect.UnionType):
        return [each for option in kind.types for each in _options(option)]
    return [] if isinstance(kind, inspect.NoneType) else [kind]


class _Reader:
    def __init__(self, errors: Errors) -> None:
        self.errors = errors
        self.count = 0

    def value(self, node: yaml.Node, kind: inspect.Type, path: Path) -> Any:
        self.count += 1
        if self.count > MAX_VALUES or len(path) > MAX_DEPTH:
            raise UserError(
                f"{self.errors.place(path)}: the rubric holds more than {MAX_VALUES:,} values, or an alias "
                "contains itself. Large data belongs in a CSV file."
            )
        self.errors.places.setdefault(path, _position(node))
        options = _options(kind)
        if options == [_ANY]:
            options = [inspect.ListType(_ANY), inspect.DictType(inspect.StrType(), _ANY), _ANY]
        containers = (inspect.StructType, inspect.DictType, inspect.ListType)
        if isinstance(node, yaml.ScalarNode):
            fitting = [option for option in options if not isinstance(option, containers)]
        else:
            fitting = [option for option in options if isinstance(option, _CONTAINERS[type(node)])]
        try:
            match fitting[:1]:
                case [inspect.StructType() as struct]:
                    return self.struct(node, struct, path)
                case [inspect.DictType() as mapping]:
                    pairs = self.pairs(node, path)
                    _check_length(pairs, mapping.min_length)
                    for key, (key_node, _) in pairs.items():
                        self.errors.places[(*path, key)] = _position(key_node)
                    return {
                        key: self.or_blank(item, mapping.value_type, (*path, key))
                        for key, (_, item) in pairs.items()
                    }
                case [inspect.ListType() as sequence]:
                    _check_length(node.value, sequence.min_length)
                    return [
                        self.or_blank(item, sequence.item_type, (*path, i))
                        for i, item in enumerate(node.value)
                    ]
                case [scalar]:
                    return _scalar(node, scalar)
            raise ValueError(f"expected {' or '.join(map(_describe, options))}")
        except ValueError as error:
            name = next(key for key in (*reversed(path), "rubric") if isinstance(key, str))
            self.errors.unreadable(path, f"{name}: {str(error).rstrip('.')}{'.' * (str(error)[-1] != '?')}")
            return _BLANK

    def or_blank(self, node: yaml.Node, kind: inspect.Type, path: Path) -> Any:
        value = self.value(node, kind, path)
        return _blank(kind) if value is _BLANK else value

    def pairs(self, node: yaml.Node, path: Path) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """A mapping's entries by key, with those that `<<` merges in."""
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, item in node.value:
            if not isinstance(key, yaml.ScalarNode):
                self.errors.add(path, "a key must be a name.", _position(key))
            elif key.value in own:
                first = _position(own[key.value][0])[0]
                self.errors.add(
                    path, f"repeated key {key.value!r}; it is also on line {first}.", _position(key)
                )
            elif key.value == "<<" and isinstance(item, yaml.MappingNode):
                merged |= {str(name.value): (name, each) for name, each in item.value}
            else:
                own[key.value] = key, item
        return merged | own

    def struct(self, node: yaml.Node, struct: inspect.StructType, path: Path) -> Any:
        fields = {each.encode_name: each for each in struct.fields}
        by_lower = {name.lower(): name for name in fields}
        pairs, values = self.pairs(node, path), {}
        for key, (key_node, item) in pairs.items():
            name = by_lower.get(key.lower())
            if name is None:
                self.errors.add(path, unknown("key", key, fields), _position(key_node))
                # Read on as if the likely key had been written, so that one typo is one error.
                name = nearest(key, fields.keys() - pairs.keys())
            elif key != name and (name in pairs or fields[name].name in values):
                self.errors.add(path, f"repeated key {name!r}.", _position(key_node))
            if name and not _is_null(item):
                self.errors.places[(*path, name)] = _position(
                    item if isinstance(item, yaml.ScalarNode) else key_node
                )
                values[fields[name].name] = self.value(item, fields[name].type, (*path, name))
        for name, each in fields.items():
            if each.required and each.name not in values:
                self.errors.unreadable((*path, name), f"the key {name!r} is missing.")
            if values.get(each.name, _BLANK) is _BLANK:
                values.pop(each.name, None)
                if each.required:
                    values[each.name] = _blank(each.type)
        return struct.cls(**values)


def _check_length(items: Any, least: int | None) -> None:
    if least and len(items) < least:
        raise ValueError("this cannot be empty")


def _scalar(node: Any, kind: inspect.Type) -> Any:
    text: str = node.value
    if _is_null(node) and kind != _ANY:
        raise ValueError(f"expected {_describe(kind)}, but nothing is written")
    if "\0" in text:
        raise ValueError("text cannot hold a NUL character")
    match kind:
        case inspect.AnyType():
            if node.style:
                return text
            if _NUMBER.fullmatch(text):
                return int(text) if text.lstrip("+-").replace("_", "").isdigit() else _number(text)
            return None if _is_null(node) else {"true": True, "false": False}.get(text.lower(), text)
        case inspect.IntType() | inspect.FloatType():
            return _bounded(_number(text), kind)
        case inspect.BoolType() if text.lower() in _TRUTH:
            return _TRUTH[text.lower()]
        case inspect.LiteralType():
            for value in kind.values:
                if value == text.lower().replace(" ", ""):
                    return value
            raise ValueError(unknown("value", text, map(str, kind.values)))
        case inspect.DateTimeType():
            return read_time(text)
        case inspect.StrType() if not kind.pattern or re.fullmatch(kind.pattern, text):
            return text
    raise ValueError(f"expected {_describe(kind)}, not {text[:60]!r}")


def _number(text: str) -> float:
    text = text.strip().replace("−", "-")
    if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        advice = ". Write a decimal point, and no thousands separator" if "," in text else ""
        raise ValueError(f"expected a number, not {text[:60]!r}{advice}")
    return float(text)


def _bounded(number: float, kind: inspect.IntType | inspect.FloatType) -> float:
    whole = isinstance(kind, inspect.IntType)
    for words, bound, broken in (
        ("at least", kind.ge, number.__lt__),
        ("more than", kind.gt, number.__le__),
        ("at most", kind.le, number.__gt__),
        ("less than", kind.lt, number.__ge__),
    ):
        if bound is not None and broken(bound):
            raise ValueError(f"must be {words} {bound:,}, not {number:g}")
    if whole and not number.is_integer():
        raise ValueError(f"expected a whole number, not {number:g}")
    return int(number) if whole else number


def _describe(kind: inspect.Type) -> str:
    if isinstance(kind, inspect.LiteralType):
        return "one of " + ", ".join(map(str, kind.values))
    if isinstance(kind, inspect.StrType):
        return "a name" if kind.pattern else "text"
    return {
        inspect.StructType: "`key: value` entries",
        inspect.DictType: "`name: value` entries",
        inspect.ListType: "a list, such as [a, b]",
        inspect.BoolType: "true or false",
        inspect.DateTimeType: "a date",
    }.get(type(kind), "a number")


def _blank(kind: inspect.Type) -> Any:
    match _options(kind)[0]:
        case inspect.StructType(cls=cls, fields=fields):
            return cls(**{each.name: _blank(each.type) for each in fields if each.required})
        case inspect.DictType():
            return {}
        case inspect.IntType() | inspect.FloatType():
            return 1
    return ""
