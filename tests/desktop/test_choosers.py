import pytest
from PySide6.QtWidgets import QFileDialog, QWidget

from notewright.desktop.choosers import ask_to_open, ask_where_to_save


@pytest.fixture
def parent(qtbot):
    qtbot.addWidget(widget := QWidget())
    return widget


@pytest.mark.parametrize(("kind", "name"), [(None, "graph.svg"), ("PNG (*.png)", "graph.png")])
def test_a_bare_name_gets_the_suffix_of_the_chosen_kind(parent, tmp_path, kind, name):
    chosen = []
    ask_where_to_save(parent, "Save", "SVG (*.svg);;PNG (*.png)", tmp_path / "graph", chosen.append)
    dialog = parent.findChild(QFileDialog)
    if kind:
        dialog.filterSelected.emit(kind)
    dialog.accept()
    assert chosen == [tmp_path / name]


def test_with_no_kinds_a_folder_is_asked_for(parent, tmp_path):
    chosen = []
    ask_to_open(parent, "Choose", "", chosen.append)
    dialog = parent.findChild(QFileDialog)
    dialog.setDirectory(str(tmp_path))
    dialog.accept()
    assert chosen == [tmp_path]
