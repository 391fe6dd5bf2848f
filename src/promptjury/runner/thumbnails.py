"""Small previews of image documents, so that results.json can render the report page without the files."""

import base64
import io
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from promptjury.model.messages import Document
from promptjury.providers import read_document

_PIXELS = 160
_MOST = 200


def thumbnails(root: Path, documents: Iterable[Document]) -> dict[str, str]:
    images = {document.digest: document for document in documents if document.media_type.startswith("image/")}
    previews = ((digest, _preview(root, document)) for digest, document in islice(images.items(), _MOST))
    return {digest: preview for digest, preview in previews if preview}


def _preview(root: Path, document: Document) -> str | None:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(read_document(root, document)), formats=("PNG", "JPEG")) as image:
            if image.width * image.height > 50_000_000:
                return None
            image.thumbnail((_PIXELS, _PIXELS))
            image.convert("RGBA").save(encoded := io.BytesIO(), "WEBP", quality=70)
    except Exception:  # Pillow has many ways to refuse a file, and the report does as well without its picture
        return None
    return f"data:image/webp;base64,{base64.b64encode(encoded.getvalue()).decode()}"
