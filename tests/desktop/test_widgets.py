from notewright.desktop.widgets import Choice


def test_a_choice_shortens_only_what_does_not_fit(qtbot):
    qtbot.addWidget(choice := Choice("Thread"))
    choice.addItems(["Tea", "A very long title " * 9])
    choice.resize(200, 30)
    assert choice.fitted().currentText == "Tea"
    choice.setCurrentIndex(1)
    shown = choice.fitted().currentText
    assert shown.startswith("A very") and shown.endswith("…")
    assert choice.fontMetrics().horizontalAdvance(shown) < 200 - 23
