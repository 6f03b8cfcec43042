"""A run's trail: the tree, and beside it everything that the chosen entry holds."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidgetItem, QWidget

from notewright.desktop.console.markup import boxed, diff_html, plain_html
from notewright.desktop.console.text_view import TextView
from notewright.desktop.screens import scrolling, side_by_side
from notewright.desktop.side_tree import SideTree
from notewright.desktop.theme import icon
from notewright.desktop.widgets import column, label, tip
from notewright.runs.tree import Branch, duration

LONGEST = 100_000
PICTURES = {
    "tool": "wrench-outline",
    "peer": "robot-outline",
    "call": "function-variant",
    "model": "chip",
    "decision": "source-branch",
    "approval": "shield-check-outline",
    "applying": "pencil-outline",
    "thread": "play-outline",
    "passages": "text-search",
    "skills": "school-outline",
    "withheld": "eye-off-outline",
    "end": "flag-checkered",
}


class TrailView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[str, list[Branch]] = ("", [])
        self.items: list[tuple[QTreeWidgetItem, Branch]] = []
        self.tree = tree = SideTree("Trail")
        tree.setExpandsOnDoubleClick(True)
        # A row is two cells, which must look like one.
        tree.setStyleSheet("QTreeView::item { border-radius: 0; border: none; padding: 5px 4px; }")
        tree.setColumnCount(2)
        tree.setIndentation(18)
        tree.setIconSize(QSize(16, 16))
        tree.header().setStretchLastSection(False)
        tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        tree.currentItemChanged.connect(self._show_entry)
        self.heading, self.timing = label(role="heading"), label(role="muted")
        self.details = TextView("Details of the entry")
        about = column(self.heading, self.timing, self.details, None, spacing=4, margin=14)
        self._about = scrolling(about)
        left = column(tree)
        left.setContentsMargins(0, 10, 8, 0)
        self.setLayout(column(side_by_side(left, self._about, 360)))

    def show_trail(self, run: str, branches: list[Branch]) -> None:
        if (run, branches) == self._shown:
            return
        current = self.tree.currentItem() if run == self._shown[0] else None
        place = next((n for n, (item, _) in enumerate(self.items) if item is current), 0)
        self._shown, self.items = (run, branches), []
        with QSignalBlocker(self.tree):
            self.tree.clear()
            self._add(self.tree.invisibleRootItem(), branches)
            self.tree.expandAll()
            if self.items:
                self.tree.setCurrentItem(self.items[min(place, len(self.items) - 1)][0])
        self._show_entry()

    def _add(self, parent: QTreeWidgetItem, branches: list[Branch]) -> None:
        for branch in branches:
            item = QTreeWidgetItem(parent, [" ".join(branch.title.split()), duration(branch.seconds)])
            picture = "alert-circle-outline" if branch.failed else PICTURES.get(branch.kind, "circle-small")
            changed = branch.kind == "applying"
            item.setIcon(0, icon(picture, "danger" if branch.failed else "accent" if changed else "muted"))
            item.setToolTip(0, tip(branch.title))
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            self.items.append((item, branch))
            self._add(item, branch.children)

    def _show_entry(self) -> None:
        branch = next((branch for item, branch in self.items if item is self.tree.currentItem()), None)
        self.heading.setText(branch.title if branch else "")
        took = branch and branch.seconds and f"took {duration(branch.seconds)}"
        self.timing.setText(" · ".join(filter(None, [branch.at[11:19], took or ""])) if branch else "")
        parts = []
        for caption, text in branch.details if branch else ():
            shown = diff_html(text[:LONGEST]) if caption == "Diff" else plain_html(text[:LONGEST], "mono")
            parts += [plain_html(caption, "caption"), boxed(shown)]
            if len(text) > LONGEST:
                parts.append(plain_html("The rest is in `notewright runs show --trail`.", "caption"))
        if self.details.show_html("".join(parts)):
            self._about.verticalScrollBar().setValue(0)
