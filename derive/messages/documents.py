"""Messages on loading and checking documents."""

TEMPLATES: dict[str, str] = {}
