import pytest

TASKS = """\
- [ ] Write the essay 📅 2026-02-27
- [ ] Send the invoice to Acme 📅 2026-03-03
- [ ] Send the invoice to Birch 📅 2026-03-20
"""


@pytest.fixture(autouse=True)
def inbox(root):
    (root / "House.md").write_text("The plumber is Joe Park, phone 555-0134.\n", encoding="utf-8")
    (root / "Inbox.md").write_text(TASKS, encoding="utf-8")
    return root / "Inbox.md"


@pytest.fixture
def agent(install):
    """Installs the agent `own` with these fields on its brain."""

    def agent(**fields):
        brain = {"type": "agent_brain", "message": "$input.message", **fields}
        return install("own", {"brain": brain}, "$brain", kind="agent")

    return agent


@pytest.fixture
def chat(open_with):
    """Sends a message in one thread, with the model's replies for it, all of which must be used."""
    workspace, model = open_with(native_tools=False)

    def chat(message, *replies, approve=True, **options):
        model.replies, model.requests = list(replies), []
        run = workspace.ask(message, thread="t", approve=approve, **options)
        assert not run.error and not model.replies
        return run

    chat.model, chat.workspace = model, workspace
    return chat


def text(file):
    return file.read_text(encoding="utf-8")
