"""Allowlists for the words around a formula. Unrecognised wording prevents a refutation, or reuse as a premise."""

from __future__ import annotations

import re

# Words that neither restrict nor deny a formula.
_NEUTRAL_WORD = re.compile(
    r"an?|the|this|that|these|it|its|we|us|one|i|e|is|are|be|can|of|to|by|from|and|as|with|which|also|now|again|both"
    r"|so|then|thus|hence|therefore|consequently|finally|first|next|clearly|obviously|indeed|moreover|furthermore|here"
    r"|ha(?:ve|s)|gets?|obtains?|see|know|note|notice|observe|recall|holds?|follow(?:s|ing)|giv(?:es|en|ing)|becomes?"
    r"|yields?|equals?|shows|implies|write|taking|us(?:e|ing)|appl(?:y|ying)|conclude|directly|always|above|out"
    r"|(?:expan|simplif|factor|multipl|differentiat|integra|rearrang|collect|cancel|comput|calculat|combin|squar)\w*"
    r"|result|identity|formula|rule|theorem|lemma|proof|algebra|binomial|chain|linearity|terms?|sides?|brackets|sum"
    r"|product|quotient|difference|derivative|gradient|slope|mean|expectation|expected|value|variance|covariance"
    r"|second|moment|probability|trace|determinant|inverse|transpose",
    re.I,
)
_STIPULATES = re.compile(
    r"\b(?:let|suppose|assume|define|solve|consider|impose|require|if|where|(?:such|suppose|assume) that|subject to"
    r"|to zero)\W*$",
    re.I,
)
# Negation, modality and alternatives are closed word classes, so they can be listed.
_HEDGES = re.compile(
    r"\b(?:not|cannot|never|no(?:body|ne|r)?|neither|unless|except|instead|perhaps|maybe|might|would|were|whether"
    r"|may(?! be (?:re)?written)|hope|wish|want|goal|rule out)\b|n't",
    re.I,
)
_ASSERTS = re.compile(
    r"\b(?:let\w*|defin\w+|denot\w+|writ\w+|put\w*|set\w*|tak\w+|choos\w+|fix|consider\w*|suppos\w+|assum\w+|where|with"
    r"|given?|giv(?:es|ing)|ha(?:s|ve|ving)|is|are|be|us(?:e|ed|ing)|since|because|as|so|then|thus|hence|therefore|here"
    r"|i\.e|get|obtain|yields?|impl(?:y|ies)|follows|note|recall|know|such that|(?:substitut|plugg|apply|observ)\w+"
    r"|if|when|for|satisf\w+|by|from)\b",
    re.I,
)
_NEW_CLAUSE = re.compile(
    r"\s*(?:$|[^\w\s?]|(?:and|where|with|which|whose|so|such|as|since|because|by|from|using|then|thus|hence|we|it|i\.e"
    r"|for|if|when\w*|in|into|to|on|at|be|denotes?|gives|yields|implies|follows|holds|that|th(?:is|e)|an?"
    r"|(?:is|are) (?:the|an?|called|known|given|equivalent|independent))\b)"
)
_RETRACTS = re.compile(r"^\W*otherwise\b|\b(?:absurd|impossible|contradict\w+)\b", re.I)
_GENERALISES = re.compile(r"\b(?:arbitrary|be any|general|var(?:y|ies))\b", re.I)


def is_neutral(text: str) -> bool:
    """Whether every word of `text` is known to leave the meaning of a formula unchanged."""
    return "?" not in text and all(map(_NEUTRAL_WORD.fullmatch, re.findall(r"[^\W\d_]+", text)))


def is_stipulation(lead_in: str) -> bool:
    """Whether the last words of `lead_in` introduce or impose the formula that follows."""
    return bool(_STIPULATES.search(lead_in[-40:]))


def is_hedged(lead_in: str) -> bool:
    """Whether the last clause of `lead_in` has a negation or a modal word."""
    return bool(_HEDGES.search(re.split(r"[,;:](?=.*\w)", lead_in[-200:])[-1]))


def is_generalisation(sentence: str) -> bool:
    """Whether `sentence` cancels the earlier constraints on its symbols."""
    return bool(_GENERALISES.search(sentence))


def is_retraction(sentence: str) -> bool:
    """Whether `sentence` ends the supposition before it."""
    return bool(_RETRACTS.search(sentence))


def has_predicate(suffix: str) -> bool:
    """Whether `suffix`, the remainder of the sentence after a formula, is an unrecognised predicate of it."""
    return not _NEW_CLAUSE.match(suffix)


def is_inline_assertion(prefix: str, suffix: str) -> bool:
    """Whether a sentence asserts the inline formula between its `prefix` and its `suffix`."""
    has_asserting_word = bool(_ASSERTS.search(prefix)) or is_neutral(prefix)
    return has_asserting_word and not (is_hedged(prefix) or has_predicate(suffix) or "?" in suffix)
