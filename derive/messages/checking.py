"""Messages on steps, theorems, worked examples and proof modules."""

TEMPLATES: dict[str, str] = {}
