import pytest
from PySide6.QtWidgets import QMessageBox

from tests.skills.conftest import write

DRAFT = {"name": "ferns", "description": "<b>Ferns</b>", "text": "<!-- Say it in rhyme. -->"}


@pytest.fixture
def opened(launch):
    def opened():
        driver = launch()
        driver.window.workspace.call("skills.propose", DRAFT)
        screen = driver.window.mods.open_screen()
        screen.tabs.setCurrentWidget(screen.skills)
        driver.until(lambda: screen.skills.listing.rows)
        return driver, screen.skills

    return opened


def agree(driver, page, action):
    driver.click(next(each for each in page.findChild(QMessageBox).buttons() if each.text() == action))


def test_a_draft_is_read_as_it_is_and_accepted(opened, furnished, handed):
    driver, page = opened()
    assert page.text.toPlainText() == DRAFT["text"] and not page.folder.isVisible()
    driver.click(page.accept)
    driver.until(lambda: page.status.text() == "This vault")
    assert page.title.text() == "ferns" and not page.accept.isVisible()
    driver.click(page.folder)
    assert handed == [furnished.resolve() / ".notewright/skills/ferns"] and (handed[0] / "SKILL.md").is_file()


def test_replacing_asks_first(opened, home):
    file = write(home / "skills", "ferns", "Mine.")
    driver, page = opened()
    page.scope.choose("user")
    driver.click(page.accept)
    assert "Mine." in file.read_text()
    agree(driver, page, "Replace")
    driver.until(lambda: page.status.text() == "All your vaults")
    assert "rhyme" in file.read_text()


def test_rejecting(opened):
    driver, page = opened()
    driver.click(page.reject)
    agree(driver, page, "Reject")
    driver.until(lambda: "ferns" not in [row.title for row in page.listing.rows])


def test_overrides_and_faults(opened, home):
    write(home / "skills", "status-update")
    broken = write(home / "skills", "bad", body="")
    _, page = opened()
    assert [row.remark for row in page.listing.rows if row.title == "status-update"] == [
        "All your vaults · overrides the built-in one",
        "Built-in · overridden by yours",
    ]
    page.choose(str(broken))
    assert "no guidance" in page.faults.text() and page.faults.isVisible()
