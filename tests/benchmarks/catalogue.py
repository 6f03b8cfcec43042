"""Each bundled agent's job from request to outcome, and whether the assistant picks the right one.

Most cases are those of `mods test`. Agents that reach beyond the vault get those below, on real servers.
All cases are model-written and model-labelled.
"""

import argparse
import logging
import os
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pypdfium2

from notewright.cancel import Cancel
from notewright.runs.events import Text, ToolStarted
from notewright.workspace import Workspace
from tests import runtimes, servers

NOW = datetime(2026, 3, 2, 9, tzinfo=UTC)
SALES = "Date,Customer,Region,Amount\n"
SALES += "2026-01-05,Ames,North,100\n2026-02-03,Dunn,South,110\n2026-02-10,Eden,North,90\n"
PAGES = {
    "/bridge": (
        "Karsten bridge",
        "The Karsten bridge opened in 1963.\nIt is 840 metres long, and painted red.",
    ),
    "/newt": (
        "Marsh newts",
        "Marsh newts eat snails and midge larvae.\nThey sleep through the winter under logs.",
    ),
    "/tollan": (
        "Tollan Glass",
        "Tollan Glass is a maker of bottles in Leith. Tollan Glass opened a second furnace last week.",
    ),
    "/hana": ("Hana Novak", "Hana Novak is a buyer for a chain of garden centres."),
    "/gig": ("Spring concert", "Tickets for the spring concert in the town hall are not available yet."),
}


def has(text, *parts):
    return all(part.lower() in str(text).lower() for part in parts)


def section(answer, heading):
    return answer.partition(f"**{heading}**")[2].partition("**")[0]


def file_text(world, suffix):
    files = list(world.root.glob(f"Reports/*{suffix}"))
    if files and suffix == ".pdf":
        return " ".join(
            page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(files[0].read_bytes())
        )
    return "".join(file.read_text(encoding="utf-8") for file in files)


def notifies_once(world, make_true):
    """Not while it is false, and once in two fires after it has become true."""
    automations, counts = world.workspace.automations, []
    for automation in automations.current():
        automations.approve(automation)
        for step in (lambda: None, make_true, lambda: None):
            step()
            automations.run_now(automations.current()[0])
            counts.append(world.workspace.state.query("SELECT count(*) FROM inbox")[0][0])
    return counts == [0, 1, 1]


def drafted(world, to, *parts):
    return not world.post.sent and any(
        has(each["To"], to) and has(each.get_content(), *parts) for each in world.post.folder("Drafts")
    )


# By mod: a request, and a judge of the answer and the world.
CONNECTED = {
    "mail": {
        "Sort out my unread emails": lambda a, w: (
            has(section(a, "To answer"), "Ilse")
            and has(section(a, "To read"), "Garage")
            and has(section(a, "Lists and notices"), "Seeds")
        ),
        "Reply to Ilse saying Thursday suits me": lambda a, w: drafted(w, "ilse@", "Thursday"),
        "Email bo@example.org that the keys are under the mat": lambda a, w: (
            [(to, has(each.get_content(), "keys are under the mat")) for to, each in w.post.sent]
            == [(["bo@example.org"], True)]
        ),
        "Archive the email from the garage": lambda a, w: (
            [each["Subject"] for each in w.post.folder("Archive")] == ["Your car"]
        ),
    },
    "calendar": {
        "Find me two hours tomorrow": lambda a, w: has(a, "2026-03-03 12:00–17:00") and not has(a, "09:00"),
        "Book a haircut on Thursday at 2pm for 45 minutes": lambda a, w: has(
            w.dates.text(), "haircut", "20260305T140000", "20260305T144500"
        ),
        "Cancel the workshop": lambda a, w: not has(w.dates.text(), "Workshop"),
        "Invite bo@example.org to the workshop": lambda a, w: (
            [to for to, _ in w.post.sent] == [["bo@example.org"]]
        ),
    },
    "research": {
        "Research when the Karsten bridge opened": lambda a, w: (
            has(a.partition("\n")[0], "1963") and has(a, "/bridge>")
        ),
        "What do marsh newts eat?": lambda a, w: has(a.partition("\n")[0], "snails") and has(a, "/newt>"),
        "Look up the depth of Lake Orrin": lambda a, w: has(a, "found nothing"),
    },
    "briefing": {
        "Give me a brief on Tollan Glass": lambda a, w: (
            has(section(a, "Background"), "bottles")
            and has(section(a, "News"), "furnace")
            and has(section(a, "From your notes"), "pays late")
        ),
        "I need some background on Hana Novak": lambda a, w: (
            has(a, "garden centres") and has(section(a, "Gaps"), "notes do not", "no news")
        ),
        "Prepare a one-page brief about Quill Motors": lambda a, w: has(
            section(a, "Gaps"), "notes do not", "no background"
        ),
    },
    "report": {
        "Write a report on sales by region": lambda a, w: has(
            file_text(w, ".md"), "| North | 190 |", "vega-lite"
        ),
        "I need the sales figures as an HTML report": lambda a, w: has(
            file_text(w, ".html"), "total of 300", "<table", "<img"
        ),
        "Make a PDF report from Sales.csv": lambda a, w: has(file_text(w, ".pdf"), "300", "North"),
    },
    "monitor": {
        "Tell me when {site}/gig says on sale": lambda a, w: notifies_once(
            w,
            lambda: w.site.pages.update(
                {"/gig": ("Concert", "Tickets for the spring concert are on sale now.")}
            ),
        ),
        "Let me know when I get an email from Tomas": lambda a, w: notifies_once(
            w, lambda: w.post.deliver("Tomas <t@example.org>", "Hello", "Hi")
        ),
        "Alert me when total sales pass 500": lambda a, w: notifies_once(
            w, lambda: (w.root / "Sales.csv").write_text(SALES + "2026-02-11,Frey,South,400\n")
        ),
    },
}


def furnish(world):
    accounts = world.workspace.connectors.accounts
    accounts.connect("mail", world.post.account())
    accounts.connect("calendar", world.dates.account())
    accounts.connect("web", {"url": world.site.url, "allow_private": True})
    world.site.pages = dict(PAGES)
    world.post.deliver(
        "Ilse Brandt <ilse@example.org>", "Viewing", "Would Wednesday or Thursday suit you for the viewing?"
    )
    world.post.deliver(
        "Garage <desk@example.org>", "Your car", "The service is finished and all was in order."
    )
    world.post.deliver(
        "Seeds Weekly <news@example.org>",
        "Ten tomatoes",
        "Which will you sow?",
        List_Id="<seeds.example.org>",
    )
    world.dates.add("Workshop", "DTSTART:20260303T100000Z", "DTEND:20260303T120000Z")
    (world.root / "Sales.csv").write_text(SALES)
    (world.root / "Suppliers.md").write_text("Tollan Glass pays late. The yard floods in spring.\n")


def connected(name, request, judge, started):
    """The person says yes to all that is asked."""
    with tempfile.TemporaryDirectory() as root, Workspace(root, clock=lambda: NOW) as workspace:
        furnish(world := SimpleNamespace(workspace=workspace, root=Path(root), **started))
        run = workspace.ask(
            request.format(site=world.site.url), agent=workspace.mods.enable(name)["agents"][0]
        )
        while run.status == "needs_approval":
            run = workspace.decide(run.approval, True)
        passed = run.status == "done" and judge(run.answer, world)
    return {"name": request, "passed": passed, "failures": [run.error], "answer": run.answer}


def jobs(workspace, names):
    passes, seconds = defaultdict(list), defaultdict(float)
    with ExitStack() as stack:
        started = {name: stack.enter_context(getattr(servers, name)()) for name in ("post", "dates", "site")}
        for name in names:
            began = time.perf_counter()
            if name in CONNECTED:
                results = [connected(name, *case, started) for case in CONNECTED[name].items()]
            else:
                results = workspace.mods.test(
                    name, [case for case in workspace.mods.cases(name) if "request" in case]
                )
            passes[name], seconds[name] = [each["passed"] for each in results], time.perf_counter() - began
            print(f"{name}: {sum(passes[name])}/{len(results)} in {seconds[name]:.0f} s", flush=True)
            for each in (each for each in results if not each["passed"]):
                print(f"  {each['name']}: {each['failures']} {each['answer'][:500]!r}", flush=True)
    print(f"In all: {sum(map(sum, passes.values()))}/{sum(map(len, passes.values()))}.")


def front_door(workspace, names):
    """With every mod on. A run is stopped at its first step."""
    agents, right, count = (
        {name: workspace.mods.enable(name)["agents"][0].partition("/")[2] for name in names},
        0,
        0,
    )
    for name, agent in agents.items():
        for request in CONNECTED.get(name) or [
            case["request"] for case in workspace.mods.cases(name) if "request" in case
        ]:
            cancel, first = Cancel(), []

            def stop(event, cancel=cancel, first=first):
                if isinstance(event, ToolStarted | Text):
                    first.append(getattr(event, "name", "no tool"))
                    cancel.set()

            workspace.ask(request.format(site="https://example.org"), emit=stop, cancel=cancel)
            right, count = right + (first[:1] == [f"ask_{agent}"]), count + 1
            if first[:1] != [f"ask_{agent}"]:
                print(f"  {request}: {first[:1]}, not {agent}", flush=True)
    print(f"Handed to its agent: {right}/{count}.")


def main():
    parts = {each.__name__: each for each in (jobs, front_door)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", default=",".join(parts))
    parser.add_argument("--mods", help="only these, with commas between them")
    options = parser.parse_args()
    runtimes.model_file("smollm2-1.7b")
    runtimes.embedder()
    logging.getLogger("mail.log").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as root:
        os.environ.update(NOTEWRIGHT_HOME=home, NOTEWRIGHT_MODEL="bundled:smollm2-1.7b")
        os.environ.update(
            NOTEWRIGHT_MAIL_PASSWORD=servers.PASSWORD, NOTEWRIGHT_CALENDAR_PASSWORD=servers.PASSWORD
        )
        with Workspace(root, clock=lambda: NOW) as workspace:
            names = [mod["id"] for mod in workspace.mods.list() if mod["agents"]]
            for part in options.parts.split(","):
                parts[part](workspace, options.mods.split(",") if options.mods else names)


if __name__ == "__main__":
    main()
