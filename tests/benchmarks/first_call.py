"""The first call that an agent with some given tools makes, through the product's own loop."""

import json
import shutil

from notewright.cancel import Cancel
from notewright.errors import NotewrightError
from notewright.folders import home_dir
from notewright.models.base import ToolCall
from notewright.runs.events import Text, ToolStarted


def first_call(workspace, tools, message):
    """None if the agent answers or asks instead."""
    brain = {"type": "agent_brain", "message": "$input.message", "tools": [tool.name for tool in tools]}
    scenes = [{"id": "caller", "kind": "agent", "nodes": {"brain": brain}, "output": "$brain"}]
    scenes += [
        {"id": tool.name, "description": tool.description, "args": tool.args, "nodes": {}, "output": ""}
        for tool in tools
    ]
    folder = home_dir() / "scenes" / "caller"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for scene in scenes:
        (folder / f"{scene['id']}.json").write_text(json.dumps({"format": 1, **scene}), encoding="utf-8")
    cancel, calls = Cancel(), []

    def watch(event):
        if isinstance(event, ToolStarted):
            calls.append(ToolCall(event.name, event.args))
        # Text is streamed only once the reply can no longer be a call.
        if isinstance(event, ToolStarted | Text):
            cancel.set()

    run = workspace.ask(message, agent="caller", emit=watch, cancel=cancel)
    shutil.rmtree(folder)
    if run.status == "error":
        raise NotewrightError(run.error)
    # Looking in the notes or at the clock calls none of the given tools.
    return next((call for call in calls if call.name not in ("search_knowledge", "clock")), None)
