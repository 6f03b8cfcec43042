from PySide6.QtCore import Qt


def test_enter_connects_and_a_failed_test_says_that_it_is_on(launch, qtbot):
    driver = launch()
    driver.shortcut("Ctrl+,")
    dialog = driver.dialog()
    dialog.pages.setCurrentWidget(page := dialog.connectors)
    driver.until(page.which.count)
    page.which.setCurrentIndex(page.which.findData("contacts"))
    page.form.editor("table").setFocus()
    qtbot.keyClick(page.form.editor("table"), Qt.Key.Key_Return)
    driver.until(page.off.isEnabled)
    assert dialog.isVisible() and "saved and on" in page.outcome.text() and "no table" in page.outcome.text()
    driver.press("Disconnect", page)
    driver.until(lambda: page.outcome.text().startswith("Off."))
    assert not page.test.isEnabled()


def test_enter_on_a_button_presses_it_and_on_the_chooser_connects_nothing(launch, qtbot):
    driver = launch()
    dialog, accounts = driver.window.open_settings(), driver.window.workspace.connectors.accounts
    dialog.pages.setCurrentWidget(page := dialog.connectors)
    driver.until(page.which.count)
    page.which.choose("contacts")
    for widget, connected in ((page.which, False), (page.on, True), (page.off, False)):
        widget.setFocus()
        qtbot.keyClick(widget, Qt.Key.Key_Return)
        driver.settle()
        assert ("contacts" in accounts.stored()) is connected
