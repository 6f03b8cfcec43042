"""What the builder means to make, and a build's way from a description to a mod."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import BaseModel

from notewright.automations.schedule import parse_schedule
from notewright.errors import BadInput
from notewright.mods.files import is_plain_path
from notewright.scenes.catalog import Catalog

Status = Literal["planning", "planned", "generating", "generated", "testing", "deployed", "failed"]
# Runs one of the builder's scenes, and gives its output.
RunScene = Callable[[str, dict[str, Any]], Any]

# What a job has in place of a tool, each in a person's words.
WRITE, TALK, UNABLE = "write", "talk", "unable"
WITHOUT_TOOL = {
    WRITE: "The model writes it from your message",
    TALK: "The model talks it over with you",
    UNABLE: "Left out: no tool can do this",
}
MOST_JOBS = 8


class Job(BaseModel):
    # As a command: "list my overdue tasks".
    text: str
    tool: str
    # The one note that the tool works on, if it is always the same.
    note: str = ""


class Plan(BaseModel):
    name: str = ""
    jobs: list[Job] = []
    # The folders that it keeps to. With none, it has the whole vault.
    library: list[str] = []
    # As in an automation block. With none, it only answers when asked.
    every: str = ""

    @property
    def doable(self) -> list[Job]:
        return [job for job in self.jobs if job.tool != UNABLE]

    @property
    def request(self) -> str:
        """What a schedule asks each time, on one line."""
        return " ".join(", and then ".join(job.text for job in self.doable).split())

    def require_sound(self, catalog: Catalog) -> None:
        if not self.name.strip():
            raise BadInput("The agent needs a name.")
        if len(self.jobs) > MOST_JOBS:
            raise BadInput(f"An agent takes at most {MOST_JOBS} jobs. Build a second one for the rest.")
        for job in self.doable:
            if not job.text.strip():
                raise BadInput("A job has no words. Say what it is, or leave it out.")
            if job.tool not in WITHOUT_TOOL:
                catalog.get(job.tool, "action")
        for path in (*self.library, *(job.note for job in self.doable if job.note)):
            if not is_plain_path(path):
                raise BadInput(f"{path!r} is not a path inside the vault, such as 'Work/Meetings'.")
        if self.every:
            parse_schedule(self.every)


class Build(BaseModel):
    id: str
    description: str
    status: Status = "planning"
    plan: Plan = Plan()
    # The mod's id, and by path the JSON of each of its files.
    mod: str = ""
    files: dict[str, Any] = {}
    # Of its test cases: each `{name, passed, failures, answer}`.
    results: list[dict[str, Any]] = []
    # The note that holds its automation block.
    note: str = ""
    error: str = ""
