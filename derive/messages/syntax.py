"""Messages on LaTeX syntax and declaration lines."""

TEMPLATES: dict[str, str] = {
    "at-character": "at character {position}: {cause}",
    "nesting-limit": "the formula is nested past the limit of {limit} levels",
    "undeclared-symbol": "{name} is not declared{hint}",
}
