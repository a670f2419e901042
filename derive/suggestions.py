"""Suggestions for a mistyped name."""

from collections.abc import Iterable


def suggest_similar_names(name: str, names: Iterable[str]) -> str:
    """Return a ". Did you mean ...?" suffix with the `names` similar to `name`, or "" if there are none."""
    from difflib import get_close_matches

    choices = list(dict.fromkeys(names))
    containing = [other for other in choices if len(name) > 2 and name.lower() in other.lower()]
    matches = get_close_matches(name, choices) or containing[:3]
    return f". Did you mean {' or '.join(matches)}?" if matches else ""
