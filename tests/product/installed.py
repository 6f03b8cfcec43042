"""Tries an installed `notewright` from outside the checkout, with nothing on the path and a real model.

python -m tests.product.installed PROGRAM
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import docx

from tests import runtimes, servers

CHART = {"data": {"values": [{"a": 1}]}, "mark": "bar", "encoding": {"y": {"field": "a"}}}
NOTES = {
    "Boiler.md": "The boiler was serviced by Marek.\n\n- [ ] Bleed the radiators 📅 2020-01-01\n",
    "Ask.md": "```ask\nWhat is overdue?\n```\n",
    "Rich.md": f"$e^{{i\\pi}}$\n\n```vega-lite\n{json.dumps(CHART)}\n```\n\n```python\nx = 1\n```\n",
}
EVENT = "BEGIN:VEVENT\nUID:1\nSUMMARY:Choir\nDTSTART;TZID=Europe/Berlin:20200101T190000\nRRULE:FREQ=DAILY\n"


def check(program, folder):
    (vault := folder / "vault").mkdir()
    for name, text in NOTES.items():
        (vault / name).write_text(text, encoding="utf-8")
    (letter := docx.Document()).add_paragraph("The lease ends in June.")
    letter.save(vault / "Letter.docx")
    (folder / "a.ics").write_text(f"BEGIN:VCALENDAR\nVERSION:2.0\n{EVENT}END:VEVENT\nEND:VCALENDAR\n")
    env = {"PATH": "", "HOME": str(folder), "NOTEWRIGHT_CACHE": str(runtimes.CACHE), "LANG": "C.UTF-8"}
    env |= {"NOTEWRIGHT_HOME": str(folder / "home"), "NOTEWRIGHT_MODEL": "bundled:smollm2-1.7b"}
    start = partial(subprocess.Popen, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def says(wanted, *words):
        said = start([program, *words, "--vault", vault], env=env).communicate()[0]
        assert wanted in said and "Traceback" not in said, (words, said)
        print("ok:", *words, flush=True)

    says("assistant", "agents", "list")
    says("daily-briefing", "mods", "list")
    says("Made", "mods", "new", "mine")
    says("lease ends in June", "search", "when does the lease end")
    says("Bleed the radiators", "run", "Ask.md")
    assert "🤖 **assistant**" in (vault / "Ask.md").read_text(encoding="utf-8")
    says('"problems": []', "export", "Rich.md", "rich.pdf", "--json")
    says("Wrote", "scenes", "graph", "assistant", "graph.png")
    says("", "connectors", "connect", "calendar", f"feeds={folder / 'a.ics'}")
    says("Choir", "tool", "calendar.read", '{"when": "tomorrow"}')
    with servers.site() as site:
        site.pages["/newt"] = "Newts", "Marsh newts eat snails and midge larvae."
        says("", "connectors", "connect", "web", f"url={site.url}", "allow_private=true")
        says("midge larvae", "tool", "web.read", json.dumps({"url": f"{site.url}/newt"}))
    itself = {"command": program, "args": ["mcp", "--vault", str(vault)], "env": env}
    (folder / "home" / "mcp.json").write_text(json.dumps({"mcpServers": {"itself": itself}}))
    says("search", "servers", "check", "itself")

    screen = {name: os.environ[name] for name in ("DISPLAY", "XAUTHORITY") if name in os.environ}
    window = start([program, "open", vault], env=env | (screen or {"QT_QPA_PLATFORM": "offscreen"}))
    time.sleep(15)
    window.send_signal(signal.SIGTERM)
    said = window.communicate()[0]
    assert window.returncode == 0 and not (folder / "home" / "window.log").exists(), said
    print("ok: the window")


if __name__ == "__main__":
    runtimes.model_file("smollm2-1.7b")
    runtimes.embedder()
    with tempfile.TemporaryDirectory() as scratch:
        check(str(Path(sys.argv[1]).absolute()), Path(scratch))
