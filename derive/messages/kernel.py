"""Messages on the kernel's rules and limits."""

TEMPLATES: dict[str, str] = {}
