"""Rendering in an output format (article, slides, fragments or markdown), as files or as one string."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from derive.errors import DeriveError
from derive.messages import Message
from derive.typesetting.content.prose_renderer import to_identifier
from derive.typesetting.document import NotesDocument
from derive.typesetting.files import add_stamp
from derive.typesetting.formats import markdown, slides, tex
from derive.typesetting.style_config import StyleConfig


def render_combined(documents: Sequence[NotesDocument], output_format: str, config: StyleConfig) -> str:
    """Return `documents` as one string, without images or the fragments' preamble."""
    if output_format == "fragments":
        return "\n\n".join(
            text for document in documents for text in tex.render_fragments(document, config.fragment_width).values()
        )
    if output_format == "markdown":
        return "\n\n".join(markdown.render_page(document, get_asset_directory(document)) for document in documents)
    render = slides.render_slides if output_format == "slides" else tex.render_article
    return render(documents, config.preamble).rstrip()


def render_files(
    documents: Sequence[NotesDocument], output_format: str, config: StyleConfig, directory: Path
) -> dict[Path, bytes]:
    outputs: dict[Path, bytes] = {}
    for document in documents:
        for name, text in _render_document_files(document, output_format, config).items():
            path = directory / name
            content = add_stamp(f"{text.rstrip()}\n".encode(), path.suffix, output_format)
            if outputs.setdefault(path, content) != content:
                raise DeriveError(Message("duplicate-output-path"), str(path))
    return outputs


def get_asset_directory(document: NotesDocument) -> str:
    """Return the relative directory for the fragments and images of `document`."""
    return to_identifier(document.module)


def _render_document_files(document: NotesDocument, output_format: str, config: StyleConfig) -> dict[str, str]:
    if output_format == "fragments":
        fragments = tex.render_fragments(document, config.fragment_width)
        files = {f"{get_asset_directory(document)}/{name}.tex": text for name, text in fragments.items()}
        return {f"{tex.PREAMBLE}.tex": tex.render_preamble(config.preamble), **files}
    text = render_combined([document], output_format, config)
    if output_format == "markdown":
        return {f"{document.name}.md": text, **markdown.render_images(document, get_asset_directory(document))}
    return {document.name + ("-slides.tex" if output_format == "slides" else ".tex"): text}
