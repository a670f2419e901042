"""The scope of declared names."""

from __future__ import annotations

from collections.abc import Callable
from difflib import get_close_matches

from derive.latex.elaboration.patterns import Declaration, NamePattern, Stem, compile_pattern
from derive.latex.elaboration.references import NameReference
from derive.terms.statements import Context

InferSymbol = Callable[[NameReference], Declaration | None]
NO_CONTEXT = Context()


class NameScope:
    """`infer` is called for each name that is neither declared nor built in, and its result is declared."""

    def __init__(self, context: Context = NO_CONTEXT, infer: InferSymbol | None = None) -> None:
        self.infer, self._context = infer, context
        self.assumptions = list(context.assumptions)
        self.names: list[Declaration] = []
        self.by_stem: dict[Stem, list[tuple[NamePattern, Declaration]]] = {}  # latest first
        self.by_subscript: dict[tuple[Stem, str], list[tuple[NamePattern, Declaration]]] = {}
        self.long_stem_initials: set[str] = set()  # the first letter of each stem with several letters
        self.last_integration_variable = ""  # the default variable of a later [F]_a^b
        self.captures: list[tuple[str, str]] = []  # pairs (bound variable, defined function in which it is free)
        for declaration in context.names:
            self.declare_name(declaration)

    def declare_name(self, declaration: Declaration) -> None:
        """Add `declaration`, which shadows any earlier name with the same spelling."""
        pattern = compile_pattern(declaration.name, len(declaration.ranges))
        entries = self.by_stem.setdefault(pattern.stem, []) if pattern else []
        if entries and entries[0][1] is declaration:
            return
        self.names.append(declaration)
        if pattern:
            entries.insert(0, (pattern, declaration))
            self.by_subscript.setdefault((pattern.stem, pattern.subscript), []).insert(0, (pattern, declaration))
            if len(pattern.stem) > 1:
                self.long_stem_initials.add(pattern.stem[0])

    def is_declared(self, name: Declaration) -> bool:
        """Return whether `name` was declared explicitly, and is neither inferred nor bound."""
        return name in (self._context.names if self.infer else self.names)

    def to_context(self) -> Context:
        return Context(tuple(self.assumptions), tuple(self.names))

    def suggest_name(self, name: str) -> str:
        """Return a hint with the declared name that `name` may be a typo for, or ""."""
        names = [declaration.name for declaration in self.names if declaration.name != name]
        fonts = [other for other in names if f"{{{name}}}" in other or f"{{{other}}}" in name]
        close_matches = fonts or get_close_matches(name, names, 1, 0.8)
        return f" (but {close_matches[0]} is)" if close_matches else ""
