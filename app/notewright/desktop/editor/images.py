"""A note's images. Those in the vault load when they come near; a remote one waits for a click."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from PySide6.QtCore import QBuffer, QByteArray, QObject, QRectF, QSize, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import QFontMetricsF, QImage, QImageIOHandler, QImageReader
from PySide6.QtWidgets import QApplication

from notewright.cancel import Cancel
from notewright.desktop.editor.look import Image
from notewright.desktop.worker import background, explain
from notewright.errors import BadInput, NotewrightError, explained
from notewright.rendering import pictures
from notewright.vault.links import Links

CHIP_HEIGHT, CHIP_ICON = 30, 32
_TALLEST, _WIDEST, _SPACE = 460, 900, 8
_MOST_BYTES = 48_000_000
# A name that is being typed is not looked for at each key.
_PAUSE_MS = 80
# Its pixels and its own size, or why there are none.
Loaded = tuple[QImage, QSize] | str


def is_remote(target: str) -> bool:
    return target.lower().startswith(("http://", "https://"))


class Images(QObject):
    # Some image takes different room now.
    resized = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        # The vault's folder, and the note's path in it.
        self.place: Callable[[], tuple[Path, str]] | None = None
        self._sizes: dict[str, QSize] = {}
        self._pixels: dict[str, QImage] = {}
        # Those drawn since the last load. The others give up their pixels when there are too many.
        self._drawn: set[str] = set()
        self._fetched: dict[str, bytes] = {}
        self._faults: dict[str, str] = {}
        self._wanted: set[str] = set()
        self._loading: set[str] = set()
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._load_wanted)

    def pixels(self, target: str) -> QImage | None:
        self._drawn.add(target)
        if target not in self._pixels:
            self._want(target)
        return self._pixels.get(target)

    def caption(self, target: str) -> str:
        """What stands for an image that is not loaded; "" once it is."""
        if target in self._sizes:
            return ""
        if target in self._faults:
            return self._faults[target]
        return f"Load image from {_host(target)}" if self.can_fetch(target) else "Loading image…"

    def can_fetch(self, target: str) -> bool:
        return is_remote(target) and target not in self._fetched and target not in self._loading

    def fetch(self, url: str) -> None:
        """Only for the person's own click or key."""
        if not self.can_fetch(url):
            return

        def fetched(data: bytes) -> None:
            self._fetched[url] = data
            self._loading.discard(url)
            self._want(url)

        self._loading.add(url)
        self._faults.pop(url, None)
        self.resized.emit()
        work = partial(pictures.fetch, url, Cancel())
        background(self, work, fetched, lambda error: self._take({url: explain(error)}))

    def look_again(self) -> None:
        """For files that were missing or broken."""
        if faulty := {target for target in self._faults if not is_remote(target)}:
            self._wanted |= faulty
            self._pause.start()

    def flow(self, images: Sequence[Image], room: float) -> list[QRectF]:
        """Side by side, in as many rows as they need."""
        places: list[QRectF] = []
        x = y = 0.0
        for image in images:
            size = self._size(image, room)
            if places and x + size.width() > room:
                x, y = 0, max(place.bottom() for place in places) + _SPACE
            places.append(QRectF(x, y, round(size.width()), max(round(size.height()), 4)))
            x += round(size.width()) + _SPACE
        return places

    def _size(self, image: Image, room: float) -> QSizeF:
        if image.target not in self._sizes:
            self._want(image.target)
            words = QFontMetricsF(QApplication.font()).horizontalAdvance(self.caption(image.target))
            return QSizeF(min(words + CHIP_ICON + 14, room), CHIP_HEIGHT)
        own = self._sizes[image.target]
        scale = min(min(image.width or own.width(), room) / own.width(), _TALLEST / own.height())
        return QSizeF(own) * scale

    def _want(self, target: str) -> None:
        waiting = target in self._faults or target in self._loading or target in self._wanted
        if not waiting and (target in self._fetched or not is_remote(target)):
            self._wanted.add(target)
            self._pause.start()

    def _load_wanted(self) -> None:
        if self.place and self._wanted:
            wanted, self._wanted = self._wanted, set()
            self._loading |= wanted
            widest = round(_WIDEST * max(screen.devicePixelRatio() for screen in QApplication.screens()))
            background(self, partial(_load, wanted, dict(self._fetched), *self.place(), widest), self._take)

    def _take(self, loaded: dict[str, Loaded]) -> None:
        self._loading -= loaded.keys()
        if sum(each.sizeInBytes() for each in self._pixels.values()) > _MOST_BYTES:
            self._pixels = {target: each for target, each in self._pixels.items() if target in self._drawn}
        self._drawn = set()
        for target, outcome in loaded.items():
            self._faults.pop(target, None)
            self._sizes.pop(target, None)
            if isinstance(outcome, str):
                self._faults[target] = outcome
            else:
                self._pixels[target], self._sizes[target] = outcome
        self.resized.emit()


def _host(url: str) -> str:
    try:
        return urlsplit(url).hostname or url
    except ValueError:
        return url


def _load(
    targets: set[str], fetched: dict[str, bytes], root: Path, note: str, widest: int
) -> dict[str, Loaded]:
    links = Links.of(root) if targets - fetched.keys() else Links([])
    loaded: dict[str, Loaded] = {}
    for target in targets:
        try:
            loaded[target] = _decode(
                fetched.get(target) or _read(root, links.find(target, note), target), widest
            )
        except NotewrightError as error:
            loaded[target] = str(error)
    return loaded


def _read(root: Path, path: str | None, name: str) -> bytes:
    if path is None:
        raise BadInput(f"No image is named “{name}”.")
    with explained(f"read {path}"), (root / path).open("rb") as file:
        return file.read(pictures.MOST_BYTES + 1)


def _decode(data: bytes, widest: int) -> tuple[QImage, QSize]:
    picture = pictures.picture_of(data)
    buffer = QBuffer()
    buffer.setData(QByteArray(picture.data))
    reader = QImageReader(buffer)
    reader.setAutoTransform(True)
    size = reader.size()
    if picture.mime == pictures.SVG or max(size.width(), size.height()) > widest:
        reader.setScaledSize(
            size.scaled(widest, widest, Qt.AspectRatioMode.KeepAspectRatio).expandedTo(QSize(1, 1))
        )
    turned = reader.transformation() & QImageIOHandler.Transformation.TransformationRotate90
    image = reader.read()
    if image.isNull() or size.isEmpty():
        raise BadInput("The file is not an image, or is broken.")
    return image, size.transposed() if turned else size
