"""The lectures that ship with derive. A wheel carries them in this directory; in a checkout they are in proofs/."""

from pathlib import Path

if len(list(Path(__file__).parent.glob("*.py"))) == 1:
    __path__ = [str(Path(__file__).parents[2] / "proofs")]
