"""Check LaTeX, Markdown and notebook documents.

Imports go one way. From the lowest layer: `model` and `subterms`; `loading`; `structure`; `inference` and `premises`;
`steps`; `lint`; `document_checker`; `pipeline`; `runner` and `annotations`.
"""

from derive.documents.annotations import infer_declarations
from derive.documents.runner import check_documents

__all__ = ["check_documents", "infer_declarations"]
