import pytest

from tests.cli.conftest import cli, command, model  # noqa: F401

FERNS = "Gives advice on watering ferns and repotting houseplants."


def write(top, name, body="Say it in rhyme.", description=FERNS, **fields):
    lines = [f"{key.replace('_', '-')}: {value}" for key, value in fields.items()]
    (file := top / name / "SKILL.md").parent.mkdir(parents=True, exist_ok=True)
    text = "\n".join(["---", f"name: {name}", f"description: {description}", *lines, "---", body, ""])
    file.write_text(text, encoding="utf-8")
    return file


@pytest.fixture
def own(home):
    return home / "skills"


@pytest.fixture
def vaults(root):
    return root / ".notewright" / "skills"


@pytest.fixture
def agent(install):
    """Installs the agent `own` with these fields on its brain."""

    def agent(**fields):
        brain = {"type": "agent_brain", "message": "$input.message", **fields}
        return install("own", {"brain": brain}, "$brain", kind="agent")

    return agent
