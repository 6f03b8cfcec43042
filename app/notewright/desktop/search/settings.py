"""The settings' page on search."""

from typing import Any

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from notewright.desktop.forms import form
from notewright.desktop.model_state import ModelState
from notewright.desktop.widgets import Bar, Choice, button, column, label, progress_text, row, say, set_role
from notewright.models.catalogue import size_text
from notewright.settings import Settings


class SearchSettings(QWidget):
    def __init__(self, settings: Settings, model: ModelState) -> None:
        super().__init__()
        self._model = model
        self.embedder = Choice("Embedder")
        self.embedder.addItem(settings.embedder or "Default", settings.embedder)
        self.embedder.activated.connect(self._show)
        self.about = label(role="muted")
        self.download = button("Download", self._download)
        self.activity = label()
        self.bar = Bar("Download progress")
        self.pause = button("Pause", model.pause_download)
        self.error = label(role="danger")
        self._fetching = QWidget()
        progress = row(column(self.activity, self.bar, spacing=4), self.pause, spacing=12)
        self._fetching.setLayout(column(row(self.download, None), progress, self.error, spacing=4))
        self.skip = QPlainTextEdit("\n".join(settings.skip))
        self.skip.setAccessibleName("Skip")
        self.skip.setProperty("role", "field")
        self.skip.setPlaceholderText("Archive\nTemplates/*\n*.csv")
        self.skip.setTabChangesFocus(True)
        self.skip.setFixedHeight(5 * self.skip.fontMetrics().lineSpacing() + 16)
        page = form(
            self.embedder,
            self.about,
            self._fetching,
            label(
                "It lets search go by meaning. A new one reads every note in the background.",
                "muted",
            ),
            self.skip,
            label("Files and folders to leave out of the index, one pattern to a line.", "muted"),
        )
        self.about.setContentsMargins(0, 0, 0, 0)
        self.setLayout(column(page))
        model.changed.connect(self._fill)
        self._fill()

    def values(self) -> dict[str, Any]:
        patterns = (line.strip() for line in self.skip.toPlainText().splitlines())
        return {"embedder": self.embedder.currentData(), "skip": list(dict.fromkeys(filter(None, patterns)))}

    def _fill(self) -> None:
        picker, chosen = self.embedder, self.embedder.currentData()
        names = {}
        for place, each in enumerate(self._model.embedders):
            mark = " · remote" if not each.local else "" if each.installed else " · not downloaded"
            names[each.name if place else ""] = (each.name if place else "Default") + mark
        names.setdefault(chosen, chosen or "Default")
        if list(names.values()) != [picker.itemText(n) for n in range(picker.count())]:
            picker.clear()
            for name, words in names.items():
                picker.addItem(words, name)
            picker.choose(chosen)
        self._show()

    def _download(self) -> None:
        if listing := self._model.embedder(self.embedder.currentData()):
            self._model.download(listing.name)

    def _show(self) -> None:
        model, listing = self._model, self._model.embedder(self.embedder.currentData())
        remote = bool(listing and not listing.local)
        about = listing.description if listing else "It is not available now." * bool(model.embedders)
        say(self.about, "It is not on this machine. Every note is sent to it." if remote else about)
        set_role(self.about, "danger" if remote else "muted")
        mine = listing is not None and listing.name == model.download_name
        progress = model.download_progress if mine else None
        self._fetching.setVisible(bool(listing and not listing.installed))
        self.download.setText(f"Download {size_text(listing.size)}" if listing else "Download")
        self.download.setEnabled(not model.download_progress)
        self.download.setVisible(not progress)
        say(self.activity, progress_text(progress) if progress else "")
        say(self.error, model.download_error if mine else "")
        self.bar.show_progress(progress)
        self.pause.setVisible(bool(progress))
