"""A YAML file, or a Python mapping, as plain dicts, lists and scalars of bounded size.

YAML scalars are left as text, since only the key can tell whether `no` or `1.10` is a label or a value.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from reportgen.config import limits
from reportgen.errors import ConfigError
from reportgen.locations import Location

KeyPath = tuple[str | int, ...]

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_STANDARD_TAGS = {
    f"tag:yaml.org,2002:{name}"
    for name in ("str", "int", "float", "bool", "null", "timestamp", "seq", "map", "merge", "value")
}
_TOO_DEEP = f"nested more than {limits.MAX_DEPTH} levels deep, which is the limit."


def place(file: Location | None, lines: Mapping[KeyPath, int], keys: KeyPath) -> str:
    line = next((lines[keys[:end]] for end in range(len(keys), 0, -1) if keys[:end] in lines), None)
    dotted = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")
    return ", ".join(filter(None, [str(file or "config"), f"line {line}" if line else "", dotted]))


class Unquoted(str):
    """A scalar written with no quotes, which may therefore stand for a number, a boolean or null."""


@dataclass
class Document:
    file: Location | None = None
    data: Any = None
    content: bytes = b""  # of the file, when it was read
    lines: dict[KeyPath, int] = field(default_factory=dict)
    repeated_keys: list[str] = field(default_factory=list)  # a message for each
    tags: list[str] = field(default_factory=list)  # a message for each, such as !include; none is acted on
    _values: int = 0
    _characters: int = 0

    def _count_value(self, keys: KeyPath, text: Any) -> None:
        """Counts one more value, and refuses the document once it is past a limit."""
        self._values += 1
        self._characters += len(text) if isinstance(text, str) else 0
        where = keys[:3]
        if len(keys) > limits.MAX_DEPTH:
            raise ConfigError(f"{place(self.file, self.lines, where)}: {_TOO_DEEP}")
        if self._values > limits.MAX_VALUES or self._characters > limits.MAX_CHARACTERS:
            raise ConfigError(
                f"{place(self.file, self.lines, where)}: past the limit of {limits.MAX_VALUES:,} values or "
                f"{limits.MAX_CHARACTERS:,} characters, with every alias written out."
            )

    def _line_of(self, node: yaml.Node) -> str:
        return f"{self.file}, line {node.start_mark.line + 1}"

    def _from_node(self, node: yaml.Node, keys: KeyPath) -> Any:
        self._count_value(keys, node.value)
        if node.tag not in _STANDARD_TAGS:
            self.tags.append(
                f"{self._line_of(node)}: the tag {node.tag} is not supported. "
                "Write the value itself, in quotes if it starts with '!'."
            )
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else Unquoted(node.value)
        if isinstance(node, yaml.MappingNode):
            entries = self._entries(node, len(keys))
            self.lines |= {(*keys, name): key.start_mark.line + 1 for name, (key, _) in entries.items()}
            return {name: self._from_node(value, (*keys, name)) for name, (_, value) in entries.items()}
        self.lines |= {(*keys, index): item.start_mark.line + 1 for index, item in enumerate(node.value)}
        return [self._from_node(item, (*keys, index)) for index, item in enumerate(node.value)]

    def _entries(self, node: yaml.Node, depth: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """A mapping's own keys, over those that `<<` merges in."""
        if not isinstance(node, yaml.MappingNode):
            raise ConfigError(f"{self._line_of(node)}: '<<' can only merge keys with values.")
        if depth > limits.MAX_DEPTH:
            raise ConfigError(f"{self._line_of(node)}: {_TOO_DEEP}")
        self._count_value((), None)
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            self._count_value((), key.value)
            if not isinstance(key, yaml.ScalarNode):
                raise ConfigError(
                    f"{self._line_of(key)}: a key must be plain text. Quote a value that starts with '{{{{'."
                )
            if key.tag.endswith(":merge"):
                for parent in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    for name, entry in self._entries(parent, depth + 1).items():
                        merged.setdefault(name, entry)
            elif key.value in own:
                self.repeated_keys.append(
                    f"{self._line_of(key)}: the key {key.value!r} is repeated; it is also on line "
                    f"{own[key.value][0].start_mark.line + 1}. Keep one of them."
                )
            else:
                own[key.value] = key, value
        return merged | own

    def _from_object(self, value: Any, keys: KeyPath) -> Any:
        self._count_value(keys, value)
        value = _native(value)
        if isinstance(value, Mapping):
            return {_native(key): self._from_object(item, (*keys, str(key))) for key, item in value.items()}
        if isinstance(value, list | tuple | range):
            return [self._from_object(item, (*keys, index)) for index, item in enumerate(value)]
        return value


def _native(value: Any) -> Any:
    """Paths become text, and NumPy's and pandas' scalars and arrays become Python's."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else value


def from_object(value: Any, file: Location | None = None) -> Document:
    document = Document(file)
    document.data = document._from_object(value, ())
    return document


def read_bytes(file: Location) -> bytes:
    try:
        with file.open("rb") as stream:
            content = stream.read(limits.MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"{file}: cannot be read ({error.strerror}). Check the path.") from None
    if len(content) > limits.MAX_BYTES:
        raise ConfigError(f"{file}: larger than the limit of {limits.MAX_BYTES:,} bytes for settings.")
    return content


def read_yaml(file: Location) -> Document:
    content = read_bytes(file)
    try:
        _refuse_deep_nesting(content, file)
        root = yaml.compose(content, _Loader)
    except yaml.MarkedYAMLError as error:
        raise ConfigError(_syntax_problem(error, content, file)) from None
    except yaml.reader.ReaderError as error:
        line = content.count(b"\n", 0, error.position) + 1
        raise ConfigError(
            f"{file}, line {line}: not readable as text ({error.reason}). Save it with the UTF-8 encoding."
        ) from None
    document = Document(file, content=content)
    document.data = None if root is None else document._from_node(root, ())
    return document


def _refuse_deep_nesting(content: bytes, file: Location) -> None:
    """Composing recurses, and would overflow the stack; the stream of events does not."""
    depth = 0
    for event in yaml.parse(content, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > limits.MAX_DEPTH and event.start_mark:
            raise ConfigError(f"{file}, line {event.start_mark.line + 1}: {_TOO_DEEP}")


def _syntax_problem(error: yaml.MarkedYAMLError, content: bytes, file: Location) -> str:
    line = error.problem_mark.line if error.problem_mark else 0
    text = b"".join(content.splitlines()[line : line + 1])
    start = error.context_mark.line if error.context_mark else line
    began = f" from line {start + 1}" if start != line else ""
    cause = f"{error.context}{began}, {error.problem}" if error.context else error.problem
    if "nesting depth" in str(error.problem):  # libyaml looks ahead, and may reach its own limit first
        return f"{file}, line {line + 1}: {_TOO_DEEP}"
    if b"\t" in text:
        fix = "Indent with spaces, not tabs."
    elif "\u00a0".encode() in b"".join(content.splitlines()[max(line - 1, 0) : line + 1]):
        fix = "There is a no-break space here or just above, as in text from a web page. Type a plain space."
    elif b"\\" in text:
        fix = "Put a path with backslashes in single quotes, or write it with /."
    elif "document" in str(error.problem):
        fix = "Keep one config in a file, with no '---' inside it."
    else:
        fix = "Check the indentation and brackets, and quote text that holds ': ' or starts with a symbol."
    return f"{file}, line {line + 1}: not valid YAML ({cause}). {fix}"
