"""The tokenizer. Unicode characters become the equivalent LaTeX tokens."""

from __future__ import annotations

import re
import unicodedata

from derive.latex.errors import check_nesting
from derive.latex.syntax.spellings import GREEK, SYNONYMS
from derive.limits import MAX_DIGITS

Token = tuple[str, int, int]  # canonical spelling, start offset and end offset

_TOKEN = re.compile(
    r"""
      (?<![^\s,]) (?: for(?:\s+(?:all|each|every))? | and | or | if | with | where | when(?:ever)? | given
                    | iid | i\.i\.d\.? | independently | almost\s+surely | a\.s\. ) (?![^\s,])
    | (?<=\s) in (?=\s+(?:[0-9]+\s*\.\.|\\\{))  # in 1..n
    | \\[A-Za-z]+ | \\[\s\S]
    | \.\.\.?
    | [0-9]+ (?: \\,[0-9]{3}(?![0-9]) | \{,\}[0-9]+ )* (?: \.[0-9]+ (?:\{,\}[0-9]+)* )? | \.[0-9]+
    | [<>:=]= | =: | (?<=\s)!= | !=(?=\s*0(?![0-9!]))  # n!=n(n-1)! holds a factorial, but no factorial is 0
    | (?<![0-9]) (?P<comment> %.* )
    | \S
    """,
    re.VERBOSE,
)
_ACCENTS = {
    "\u0302": r"\hat",
    "\u0303": r"\tilde",
    "\u0304": r"\bar",
    "\u0305": r"\bar",
    "\u0307": r"\dot",
    "\u20d7": r"\vec",
}
# Unicode and TeX disagree about which form of these letters is the variant.
_GREEK = {"ε": r"\varepsilon", "ϵ": r"\epsilon", "φ": r"\varphi", "ϕ": r"\phi", "ϑ": r"\vartheta"}
_FONTS = {"BOLD": r"\boldsymbol", "DOUBLE-STRUCK": r"\mathbb", "SCRIPT": r"\mathcal"}
_SCRIPTS = {"<super>": "^", "<sub>": "_"}


def tokenize_latex(text: str, start: int, end: int) -> list[Token]:
    get_canonical = SYNONYMS.get
    tokens = [
        (get_canonical(match[0], match[0]), *match.span())
        for match in _TOKEN.finditer(text, start, end)
        if not match.lastgroup
    ]
    return tokens if text.isascii() else _replace_unicode(tokens)


def _replace_unicode(tokens: list[Token]) -> list[Token]:
    result: list[Token] = []
    letter_start = 0  # where the last letter begins, for an accent to go in front of it
    open_script = ""
    for text, start, end in tokens:
        if len(text) > 1 or text.isascii():
            letter_start, open_script = len(result), ""
            result.append((text, start, end))
            continue
        script = _SCRIPTS.get(unicodedata.decomposition(text).partition(" ")[0], "")
        if script and len(unicodedata.normalize("NFKC", text)) == 1:
            if script == open_script and result[-1][2] == start:
                result.pop()
            else:
                result += [(script, start, end), ("{", start, end)]
            (token, *_) = _translate_character(unicodedata.normalize("NFKC", text))
            if token.isdigit() and len(result[-1][0]) <= MAX_DIGITS and result[-1][0].isdigit():
                token = result.pop()[0] + token
            result += [(token, start, end), ("}", start, end)]
        elif unicodedata.category(text) != "Cf":  # byte-order marks and zero-width characters typeset nothing
            for character in unicodedata.normalize("NFD", text):
                if character in _ACCENTS and result:
                    check_nesting((len(result) - letter_start) // 3)
                    first = result[letter_start][1]
                    result[letter_start:] = [
                        (_ACCENTS[character], first, end),
                        ("{", first, end),
                        *result[letter_start:],
                    ]
                    result.append(("}", first, end))
                else:
                    letter_start = len(result)
                    result += [(token, start, end) for token in _translate_character(character)]
        open_script = script
    return result


def _translate_character(character: str) -> list[str]:
    """Return the tokens for `character`, which is not a script or an accent."""
    if character in _GREEK or character in SYNONYMS:
        return [_GREEK.get(character) or SYNONYMS[character]]
    name, normalized = unicodedata.name(character, ""), unicodedata.normalize("NFKC", character)
    if name.startswith("VULGAR FRACTION"):
        numerator, _, denominator = normalized.partition("⁄")
        return [r"\frac", "{", numerator, "}", "{", denominator, "}"]
    if normalized != character and len(normalized) == 1:
        fonts = [command for word, command in _FONTS.items() if word in name]
        return [*fonts[:1], *_translate_character(normalized)]
    if name.startswith("GREEK"):
        letter = name.split()[-1].lower().replace("lamda", "lambda")
        command = "\\" + (letter.capitalize() if "CAPITAL" in name else letter)
        return [command if command in GREEK else character]
    return [character]
