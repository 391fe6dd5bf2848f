"""Small previews of image documents, so that the report page can be made from results.json without the files."""

import base64
import io
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from promptjury.model.messages import Document
from promptjury.providers import read_document

_THUMBNAIL_SIZE = (160, 160)
_MAX_THUMBNAILS = 200
_MAX_IMAGE_PIXELS = 50_000_000


def thumbnails(root: Path, documents: Iterable[Document]) -> dict[str, str]:
    """Data URLs, by the digest of the document."""
    images = {document.digest: document for document in documents if document.media_type.startswith("image/")}
    previews = {}
    for document in islice(images.values(), _MAX_THUMBNAILS):
        preview = _preview(root, document)
        if preview:
            previews[document.digest] = preview
    return previews


def _preview(root: Path, document: Document) -> str | None:
    from PIL import Image

    encoded = io.BytesIO()
    try:
        with Image.open(io.BytesIO(read_document(root, document)), formats=("PNG", "JPEG")) as image:
            if image.width * image.height > _MAX_IMAGE_PIXELS:
                return None
            image.thumbnail(_THUMBNAIL_SIZE)
            image.convert("RGBA").save(encoded, "WEBP", quality=70)
    except Exception:  # Pillow has many ways to refuse a file, and the report can do without its picture
        return None
    return f"data:image/webp;base64,{base64.b64encode(encoded.getvalue()).decode()}"
