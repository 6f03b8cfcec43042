import pytest
from PySide6.QtWidgets import QPushButton

from notewright.desktop.editor.tabs import NoteTabs
from notewright.desktop.theme import apply_theme
from notewright.desktop.worker import finish_work, idle
from notewright.workspace import Workspace
from tests.conftest import NOW
from tests.scripted import Scripted


class Editor:
    """The real tabs on a real vault, and shorthand for what a person does with them."""

    def __init__(self, qtbot, root, workspace, model):
        self.qtbot = qtbot
        self.root = root
        self.workspace = workspace
        self.model = model
        self.tabs = NoteTabs(workspace)
        self.messages = []
        self.tabs.message.connect(self.messages.append)
        self.tabs.resize(900, 600)
        with qtbot.waitActive(self.tabs):
            self.tabs.show()
            self.tabs.activateWindow()

    def write(self, path, content):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(content.encode() if isinstance(content, str) else content)

    def disk(self, path="Note.md"):
        return (self.root / path).read_bytes().decode()

    def open(self, content, path="Note.md"):
        self.write(path, content)
        self.tabs.open(path)
        self.rest()
        assert self.tabs.current_path() == path
        return self.tabs.current_page()

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=20_000)

    def rest(self):
        self.until(idle)

    def save(self):
        self.tabs.save_all()
        self.rest()

    def type(self, page, line, text):
        page.view.go_to(line)
        self.qtbot.keyClicks(page.view, text)

    def buttons(self, parent):
        return {each.text(): each for each in parent.findChildren(QPushButton) if each.isVisible()}

    def press(self, parent, name):
        self.buttons(parent)[name].click()
        self.rest()


@pytest.fixture
def start_editor(qtbot, root):
    started = []

    def start(model):
        apply_theme("light")
        started.append(Editor(qtbot, root, Workspace(root, model=model, clock=lambda: NOW), model))
        return started[-1]

    yield start
    for editor in started:
        for page in editor.tabs.pages():
            page.blocks.stop_all()
            page.buffer.release()
        assert finish_work(60)
        editor.workspace.close()
        editor.tabs.close()
        editor.tabs.deleteLater()


@pytest.fixture
def editor(start_editor):
    return start_editor(Scripted())
