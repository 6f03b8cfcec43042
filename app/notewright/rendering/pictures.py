"""Images: what their bytes are, and fetching a remote one when the person asks."""

import io
from dataclasses import dataclass

from notewright.cancel import Cancel
from notewright.errors import BadInput, NotewrightError

SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".avif", ".svg")
SVG = "image/svg+xml"
MOST_BYTES = 30_000_000
MOST_PIXELS = 60_000_000
_TOO_LARGE = f"The image is too large: the limits are {MOST_BYTES // 10**6} MB and 60 megapixels."


@dataclass(frozen=True)
class Picture:
    data: bytes
    mime: str
    # How large to show it, in CSS pixels. 0 is its own size, or in proportion to the other side.
    width: float = 0
    height: float = 0
    # Of a formula in a line: how far it hangs below the baseline.
    drop: float | None = None


def picture_of(data: bytes) -> Picture:
    """Judged by its bytes, not by its name. BadInput unless it is an image that loads nothing else."""
    from PIL import Image

    if len(data) > MOST_BYTES:
        raise BadInput(_TOO_LARGE)
    if data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        return _svg(data)
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP", "BMP", "AVIF")) as image:
            if image.width * image.height > MOST_PIXELS:
                raise BadInput(_TOO_LARGE)
            if image.format in ("BMP", "AVIF"):
                # Qt or the PDF writer cannot read these.
                image.save(converted := io.BytesIO(), "PNG")
                return Picture(converted.getvalue(), "image/png")
            # A phone's photo with a second frame is called MPO.
            return Picture(data, f"image/{str(image.format).lower().replace('mpo', 'jpeg')}")
    except Image.DecompressionBombError as error:
        raise BadInput(_TOO_LARGE) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise BadInput("The file is not an image, or is broken.") from error


def _svg(data: bytes) -> Picture:
    from lxml import etree

    try:
        root = etree.fromstring(data, etree.XMLParser(resolve_entities="internal", no_network=True))
    except etree.XMLSyntaxError as error:
        raise BadInput("The file is not an image, or is broken.") from error
    if etree.QName(root).localname != "svg":
        raise BadInput("The file is not an image.")
    for address in root.xpath("//*[local-name()!='a']/@*[local-name()='href']"):
        if not address.startswith(("#", "data:")):
            raise BadInput("The SVG loads another file, so it is not shown.")
    return Picture(data, SVG)


def fetch(url: str, cancel: Cancel) -> bytes:
    import httpx

    from notewright.models.web import stream

    data = bytearray()
    try:
        with stream(url, cancel, patience=20, download=True) as response:
            if not response.is_success:
                raise NotewrightError(f"The image was not loaded: the server said {response.status_code}.")
            for piece in response.iter_bytes():
                data += piece
                if len(data) > MOST_BYTES:
                    raise BadInput(_TOO_LARGE)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise NotewrightError(f"The image was not loaded: {error}") from error
    picture_of(bytes(data))
    return bytes(data)
