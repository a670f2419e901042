"""A proof module: its items in the order written, each with its file and line."""

from __future__ import annotations

import inspect
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

from derive.errors import DeriveError
from derive.messages import Message
from derive.terms.late_binding import resolve_function
from derive.terms.names import RangeSpec, build_definition
from derive.terms.node import Node
from derive.terms.tree import Definition

_PACKAGE_DIRECTORY = os.path.dirname(os.path.dirname(__file__)) + os.sep
_BUNDLED_DIRECTORY = _PACKAGE_DIRECTORY + "lectures" + os.sep
_ITEMS_KEY = "__derive_items__"


class ModuleLocation(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{format_path(self.file)}:{self.line}"


def format_path(file: str | Path) -> str:
    """Return `file` relative to the working directory, if it is inside it."""
    return str(file).removeprefix(os.path.join(os.getcwd(), ""))


def is_internal_file(file: str) -> bool:
    """Return whether `file` is derive's own code. The bundled lectures count as user code."""
    return file.startswith(_PACKAGE_DIRECTORY) and not file.startswith(_BUNDLED_DIRECTORY)


def _iter_user_frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        if not is_internal_file(frame.f_code.co_filename):
            yield frame
        frame = frame.f_back


def get_caller_location() -> ModuleLocation:
    """Return the location of the innermost frame of user code."""
    frame = next(_iter_user_frames())
    return ModuleLocation(frame.f_code.co_filename, frame.f_lineno)


def as_text(text: str) -> str:
    if not isinstance(text, str):
        hint = ". To cite it, write by=" if hasattr(text, "at") or hasattr(text, "source") else ""
        raise DeriveError(Message("invalid-text-type", type=type(text).__name__, hint=hint))
    return inspect.cleandoc(text) if "\n" in text else text


class ModuleItem:
    """An item of a proof module. The constructor registers it with the module that is executing."""

    def __init__(self) -> None:
        self.location = get_caller_location()
        top_level = (frame.f_globals for frame in _iter_user_frames() if frame.f_code.co_name == "<module>")
        self.namespace: dict[str, Any] = next(top_level, {})
        self.namespace.setdefault(_ITEMS_KEY, []).append(self)


class ProofItem(ModuleItem, ABC):
    """An item that gets a verdict: a theorem, a worked example or an erratum."""

    kind: str

    def __init__(self, title: str, text: str) -> None:
        self.title, self.text = as_text(title), as_text(text)
        self._slug = "_".join("".join(c if c.isalnum() else " " for c in self.title.lower()).split()) or self.kind
        super().__init__()
        self._slug_count = sum(
            isinstance(item, ProofItem) and item._slug == self._slug for item in self.namespace[_ITEMS_KEY]
        )

    @property
    def name(self) -> str:
        """The first module variable bound to this item, or else the slug of its title, numbered if it repeats."""
        variable_names = (name for name, value in self.namespace.items() if value is self and not name.startswith("_"))
        return next(variable_names, None) or self._slug + (f"_{self._slug_count}" if self._slug_count > 1 else "")

    @property
    def module_name(self) -> str:
        return Path(self.namespace.get("__file__", self.location.file)).stem

    @abstractmethod
    def get_formulas(self) -> list[Node]:
        """Return the statements, terms and definitions that are printed together for this item."""

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name}: {self.title}>"

    def _repr_markdown_(self) -> str:
        return str(resolve_function("render_item_markdown")(self))


class TitleItem(ModuleItem):
    def __init__(self, text: str, *, author: str = "") -> None:
        self.text, self.author = as_text(text), as_text(author)
        super().__init__()


class SectionItem(ModuleItem):
    def __init__(self, title: str) -> None:
        self.title = as_text(title)
        super().__init__()


class ProseItem(ModuleItem):
    """Text between results. It may contain math between dollar signs, which is not checked."""

    def __init__(self, text: str) -> None:
        self.text = as_text(text)
        super().__init__()


class DefinitionItem(ModuleItem):
    def __init__(self, definition: Definition, text: str) -> None:
        self.definition, self.text = definition, as_text(text)
        super().__init__()


title, section, prose = TitleItem, SectionItem, ProseItem


def define(name: str, body: Any, text: str = "", *, of: Any = (), over: RangeSpec = ()) -> Definition:
    """Define `name` as `body`, introduced in the notes by `text`. `of` makes it a function and `over` a family."""
    return DefinitionItem(build_definition(name, body, of=of, over=over), text).definition


@dataclass(frozen=True)
class ProofModule:
    path: Path
    items: tuple[ModuleItem, ...]

    @classmethod
    def from_namespace(cls, path: Path, namespace: dict[str, Any]) -> ProofModule:
        return cls(path, tuple(namespace.get(_ITEMS_KEY, ())))

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def title(self) -> str:
        text = self.name.replace("_", " ")
        return next((item.text for item in self.items if isinstance(item, TitleItem)), text[:1].upper() + text[1:])

    @property
    def author(self) -> str:
        return next((item.author for item in self.items if isinstance(item, TitleItem)), "")

    @property
    def proof_items(self) -> tuple[ProofItem, ...]:
        return tuple(item for item in self.items if isinstance(item, ProofItem))
