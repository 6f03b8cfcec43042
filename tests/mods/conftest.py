import pytest

from tests.cli.conftest import cli, command, model  # noqa: F401
from tests.mods import kit


@pytest.fixture
def workspace(open_with):
    workspace, workspace.model = open_with()
    return workspace


@pytest.fixture
def drop(home):
    """Puts a mod among the installed ones."""
    return lambda name, *scenes, **more: kit.write(home / "mods" / name, *scenes, **more)


@pytest.fixture
def enable(drop, workspace):
    def enable(name, *scenes, **more):
        folder = drop(name, *scenes, **more)
        workspace.mods.enable(name)
        return folder

    return enable


@pytest.fixture
def notes(root):
    for folder, linked in (("Work", "Home"), ("Home", "Secret"), ("Secret", "Work")):
        (root / folder).mkdir()
        text = f"The heron of {folder}. [[{linked} plan]]\n\n- [ ] Job in {folder}\n"
        (root / folder / f"{folder} plan.md").write_text(text)
        (root / folder / "heron.txt").write_text("A heron.")
