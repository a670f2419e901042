"""Messages on evaluating terms in models."""

TEMPLATES: dict[str, str] = {}
