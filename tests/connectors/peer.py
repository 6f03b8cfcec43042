"""A server made with the SDK, for the client to talk to. As a script it serves stdio."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import anyio
from mcp.server import MCPServer
from mcp.server.mcpserver import Image
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel


class Place(BaseModel):
    city: str
    country: str | None = None


def make(log):
    """It adds a line to the file `log` for each thing that it does."""
    server = MCPServer("peer", log_level="CRITICAL")

    def note(line):
        with Path(log).open("a") as file:
            file.write(f"{line}\n")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))
    def forecast(city: str, days: int = 1) -> str:
        """Get the weather forecast for a city."""
        note(f"forecast {city}")
        return f"{city}: sleet and 3 degrees for {days} day."

    @server.tool(name="post.card")
    def post(to: Place) -> Place:
        """Send a postcard."""
        note(f"post {to.city}")
        return to

    @server.tool()
    async def slow() -> str:
        note("waiting")
        try:
            await anyio.sleep(600)
        finally:
            note("cancelled")

    @server.tool(structured_output=False)
    def big(size: int) -> list:
        return ["x" * size, Image(data=b"not a picture", format="png")]

    @server.tool()
    def blurt(fail: bool = False) -> str:
        words = (
            f"The key is {os.environ.get('PEER_KEY')}, and ours is {os.environ.get('NOTEWRIGHT_OPENAI_KEY')}"
        )
        if fail:
            raise ToolError(words)
        return words

    @server.tool()
    def die() -> str:
        print(f"Out of cheese, with {os.environ.get('PEER_KEY')}", file=sys.stderr, flush=True)
        os._exit(7)

    note(f"started {os.getpid()}")
    return server


if __name__ == "__main__":
    if "--stubborn" in sys.argv:
        # It outstays the end of its input and SIGTERM, and so does its child.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(120)"])
        with Path(sys.argv[1]).open("a") as file:
            file.write(f"started {child.pid}\n")
    make(sys.argv[1]).run()
    time.sleep(120 * ("--stubborn" in sys.argv))
