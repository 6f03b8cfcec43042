"""The application's style sheet. Each `$name` is a field of the theme's Colors."""

from string import Template

SHEET = Template("""
QToolTip { background: $card; color: $text; border: 1px solid $border; padding: 4px 6px; }
QSplitter::handle { background: $border; }
QMenuBar { background: $window; border-bottom: 1px solid $border; padding: 2px 6px; }
QMenuBar::item { padding: 4px 10px; border-radius: 5px; background: transparent; }
QMenuBar::item:selected { background: $hover; }
QMenu { background: $card; border: 1px solid $border; padding: 5px; }
QMenu::item { padding: 6px 22px 6px 12px; border-radius: 5px; }
QMenu::item:selected { background: $tint; color: $text; }
QMenu::item:disabled { color: $muted; }
QMenu::separator { height: 1px; background: $border; margin: 5px 6px; }
QStatusBar { background: $window; border-top: 1px solid $border; color: $muted; min-height: 32px; }
QStatusBar::item { border: none; }

QLabel[role="muted"] { color: $muted; }
QLabel[role="danger"] { color: $danger; }
QLabel[role="heading"] { font-weight: 600; }
QLabel[role="title"] { font-size: 13pt; font-weight: 600; }
QLabel[role="tag"] { background: $tint; color: $accent; border-radius: 6px; padding: 0 8px; }
QFrame[role="bar"] { background: $window; border: none; border-top: 1px solid $border; }
QFrame[role="strip"] { background: $tint; border: none; }
QFrame[role="card"] { background: $card; border: 1px solid $border; border-radius: 10px; }
QFrame[role="attention"] { background: $card; border: 1px solid $accent; border-radius: 10px; }

QPushButton {
    background: $card; color: $text; border: 1px solid $border; border-radius: 7px; padding: 6px 14px;
    outline: none;
}
QPushButton:hover { background: $hover; }
QPushButton:focus { border-color: $accent; }
QPushButton:disabled { color: $muted; background: $window; }
QPushButton[role="primary"]:enabled { background: $accent; color: $on_accent; border-color: $accent; }
QPushButton[role="primary"]:enabled:focus, QPushButton[role="primary"]:enabled:hover { border-color: $text; }
QPushButton[role="danger"] { color: $danger; }
QPushButton[role="quiet"] {
    background: transparent; color: $muted; border-color: transparent; padding: 4px 6px; text-align: left;
}
QPushButton[role="quiet"]:hover { background: $hover; color: $text; }
QPushButton[role="quiet"]:focus { border-color: $accent; }
QPushButton[role="section"] {
    background: transparent; color: $muted; font-weight: 600; text-align: left; padding: 8px 2px 4px 2px;
    border: none; border-top: 1px solid $border; border-radius: 0;
}
QPushButton[role="section"]:hover { color: $text; }
QPushButton[role="section"]:focus { color: $accent; }
QPushButton[role="chip"] {
    background: transparent; color: $muted; border: 1px solid $border; border-radius: 10px; padding: 2px 8px;
}
QPushButton[role="chip"]:hover { background: $hover; color: $text; }
QPushButton[role="chip"]:checked { background: $tint; color: $text; border: 1px solid $tint; }
QPushButton[role="chip"]:focus { border: 1px solid $accent; }
QPushButton[role="example"] { text-align: left; padding: 9px 12px; }
QPushButton[role="news"] { background: $tint; border-color: $tint; padding: 3px 8px; }
QPushButton[role="news"]:hover, QPushButton[role="news"]:focus { border-color: $accent; }
QPushButton[role="remote"] { background: $removed; color: $danger; border-color: $danger; padding: 3px 8px; }
QToolButton { background: transparent; border: 1px solid transparent; border-radius: 6px; padding: 4px; }
QToolButton:hover { background: $hover; }
QToolButton:focus { border-color: $accent; }
QToolButton[role="page"]:checked { background: $tint; }
QToolButton[role="primary"]:disabled { background: $code; }
QToolButton[role="primary"]:enabled { background: $accent; }
QToolButton[role="primary"]:focus { border-color: $text; }

QLineEdit, QComboBox, QSpinBox, QPlainTextEdit[role="field"] {
    background: $base; color: $text; border: 1px solid $border; border-radius: 7px; padding: 5px 8px;
}
QLineEdit:focus, QComboBox:focus, QSpinBox:focus { border-color: $accent; }
QPlainTextEdit[role="field"]:focus { border-color: $accent; }
QLineEdit:disabled, QComboBox:disabled { color: $muted; }
QComboBox { padding-right: 24px; combobox-popup: 0; }
QComboBox::drop-down { border: none; width: 0; }
QComboBox[role="quiet"] { background: transparent; border-color: transparent; }
QComboBox[role="quiet"]:hover { background: $hover; }
QComboBox[role="quiet"]:focus { border-color: $accent; }
QComboBox QAbstractItemView { background: $card; border: 1px solid $border; padding: 4px; outline: none; }
QComboBox QAbstractItemView::item { padding: 5px 6px; border-radius: 5px; }
QComboBox QAbstractItemView::item:selected { background: $tint; color: $text; }
QListView[role="choices"] { background: $card; border: 1px solid $border; outline: none; }
QListView[role="choices"]::item { padding: 4px 6px; }
QListView[role="choices"]::item:selected { background: $tint; color: $text; }
QCheckBox { spacing: 8px; }
QCheckBox::indicator:unchecked { background: $base; border: 1px solid $muted; border-radius: 2px; }
QDialog QTabWidget::pane { border: none; border-top: 1px solid $border; }
QTabBar[role="pages"] { outline: none; qproperty-drawBase: 0; }
QTabBar[role="pages"]::tab {
    color: $muted; padding: 8px 4px; margin-right: 18px; border: none; border-bottom: 2px solid transparent;
}
QTabBar[role="pages"]::tab:selected { color: $text; border-bottom-color: $accent; }
QTabBar[role="pages"]::tab:focus { color: $accent; }
QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }

TabStrip::pane { border: none; border-top: 1px solid $border; top: -1px; background: $base; }
TabStrip > QTabBar::tab {
    background: transparent; color: $muted; padding: 9px 6px 8px 14px; min-width: 84px; max-width: 200px;
    border: none; border-right: 1px solid $border; border-top: 2px solid transparent;
}
TabStrip > QTabBar::tab:hover { color: $text; }
TabStrip > QTabBar::tab:selected { background: $base; color: $text; border-top-color: $accent; }
TabStrip > QTabBar::tear { width: 0; border: none; }
TabStrip QTabBar QToolButton { background: $window; padding: 1px; }
TabStrip QTabBar QToolButton#close { background: transparent; margin-right: 4px; }
TabStrip QTabBar QToolButton#close:hover { background: $hover; }

QTreeView[role="side"], QListView[role="side"] {
    background: transparent; border: none; outline: none; selection-background-color: transparent;
    show-decoration-selected: 0;
}
QTreeView[role="side"]::item, QListView[role="side"]::item {
    padding: 4px; border: 1px solid transparent; border-radius: 6px;
}
QTreeView[role="side"]::item:hover, QListView[role="side"]::item:hover { background: $hover; }
QTreeView[role="side"]::item:selected, QListView[role="side"]::item:selected {
    background: $tint; color: $text;
}
QTreeView[role="side"]::item:focus, QListView[role="side"]::item:focus { border-color: $accent; }
QWidget#page { background: $base; }
QFrame[role="lane"] { background: $window; border: none; border-radius: 10px; }
QTableView[role="grid"] {
    background: $base; border: none; border-top: 1px solid $border; gridline-color: $border; outline: none;
}
QTableView[role="grid"] QHeaderView { background: $base; }
QTableView[role="grid"] QHeaderView::section {
    background: $base; color: $muted; padding: 6px 8px; border: none;
    border-right: 1px solid $border; border-bottom: 1px solid $border;
}
QTableView[role="grid"] QHeaderView::section:hover { color: $text; }
QScrollArea[role="bare"] { border: none; }
QTextEdit[role="bare"], QPlainTextEdit[role="bare"] { background: transparent; border: none; color: $text; }
QTextEdit[role="bubble"] { background: $tint; border: none; border-radius: 10px; color: $text; }
QTextEdit[role="rows"] { background: $card; border: 1px solid $border; border-radius: 8px; color: $text; }
QTextEdit[role="code"] { background: $code; border: none; border-radius: 6px; color: $text; }

QProgressBar { background: $border; border: none; border-radius: 3px; max-height: 6px; min-height: 6px; }
QProgressBar::chunk { background: $accent; border-radius: 3px; }

QScrollBar { background: transparent; border: none; }
QScrollBar:vertical { width: 11px; }
QScrollBar:horizontal { height: 11px; }
QScrollBar::handle { background: $border; border-radius: 3px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 32px; }
QScrollBar::handle:horizontal { min-width: 32px; }
QScrollBar::handle:hover { background: $muted; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: transparent; }
""")
