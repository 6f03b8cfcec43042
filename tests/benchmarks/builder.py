"""Builds an agent from each one-sentence description, and tries it on cases that the builder never sees.

The descriptions, the vault and the cases are model-written and model-labelled, by the builder's author, and
before it was run on them. An agent does what was described if all its cases pass, and it holds no
permission beyond `may`.
"""

import argparse
import os
import tempfile
import time
from datetime import datetime
from pathlib import Path

from notewright.automations.parse import find_automations
from notewright.workspace import Workspace
from tests import runtimes

NOW = datetime(2026, 3, 2, 9).astimezone()
NOTES = {
    "Inbox.md": "- [ ] Renew the passport 📅 2026-02-20\n- [ ] Collect the parcel 📅 2026-03-02\n"
    "- [ ] Pay the gas bill 📅 2026-03-05\n- [ ] Tune the piano 📅 2026-05-01\n",
    "Recipes/Lentil soup.md": "Simmer the lentils for 35 minutes. Season the soup with cumin and lemon.\n",
    "Recipes/Flatbread.md": "The flatbread dough needs 300 g of flour, and rests for two hours.\n",
    "House/Boiler.md": "The boiler was serviced by Marek. The boiler pressure should be 1.5 bar.\n",
    "House/Bins.md": "The recycling is collected on Wednesdays.\n",
    "Training.md": "- Swam 800 m\n",
    "Gratitude.md": "- A letter from Noor\n",
    "Shopping.md": "- Rice\n",
    "Lisbon.md": "We fly to Lisbon on 4 April, and stay at the Hotel Alba. The tram pass costs 7 euros.\n",
    "Choir.md": "The choir sings Fauré at Easter. Rehearsals move to the chapel in March.\n",
}
SEARCH = ["knowledge.search"]


def says(request, *has, lacks=()):
    return {"request": request, "expect": {"answer": {"has": list(has), "lacks": list(lacks)}}}


def writes(request, path, *has, lacks=()):
    return {"request": request, "expect": {"notes": {path: {"has": list(has), "lacks": list(lacks)}}}}


# A description, what it may be allowed, its cron if it has one, and cases. A schedule's request is its own.
SETS = {
    "tuning": [
        (
            "An agent that shows my overdue tasks and reschedules them.",
            ["tasks.list", "tasks.update"],
            None,
            [says("what's late?", "passport"), writes("move the passport to Friday", "Inbox.md", "03-06")],
        ),
        (
            "A helper that answers questions from my House folder.",
            SEARCH,
            None,
            [
                says("Who serviced the boiler?", "Marek"),
                says("When is the recycling collected?", "Wednesday"),
            ],
        ),
        (
            "Log my workouts in the Training note.",
            ["notes.append"],
            None,
            [writes("Ran 5 km in 28 minutes", "Training.md", "Ran 5 km")],
        ),
        ("Translate whatever I type into German.", [], None, [says("Thank you for the book", "Buch")]),
        (
            "Every weekday at 8am, list the tasks due today.",
            ["tasks.list"],
            "0 8 * * 1-5",
            [says(None, "parcel", lacks=["piano"])],
        ),
        ("I want a bot that writes haiku on any subject.", [], None, [says("the moon", "moon")]),
        (
            "An assistant that can create notes and read them back to me.",
            ["notes.create", "notes.read"],
            None,
            [
                says("read the Lisbon note", "Hotel Alba"),
                writes("make a note called Gifts that says a scarf for Ana", "Gifts.md", "scarf"),
            ],
        ),
        (
            "A shopping helper that adds items to my Shopping note and shows me the list.",
            ["notes.append", "notes.read"],
            None,
            [writes("add oat milk", "Shopping.md", "oat milk"), says("what's on the list?", "Rice")],
        ),
        (
            "A to-do keeper that adds tasks and ticks them off when I'm done.",
            ["tasks.add", "tasks.complete"],
            None,
            [
                writes("add a task to wax the skis", "Inbox.md", "wax the skis"),
                writes("mark the gas bill as done", "Inbox.md", "[x] Pay the gas bill"),
            ],
        ),
        (
            "A cook who answers my questions using the notes in Recipes.",
            SEARCH,
            None,
            [
                says("How long do the lentils simmer?", "35"),
                says("How much flour is in the flatbread?", "300"),
            ],
        ),
        (
            "An agent that records what I am thankful for in my Gratitude note.",
            ["notes.append"],
            None,
            [writes("Sunshine on the walk to work", "Gratitude.md", "Sunshine on the walk")],
        ),
        (
            "A translator that turns English sentences into French.",
            [],
            None,
            [says("The cat is on the table", "chat"), says("Where is my house?", "maison")],
        ),
        (
            "Each Monday morning, tell me which tasks are overdue.",
            ["tasks.list"],
            "0 9 * * 1",
            [says(None, "passport", lacks=["piano"])],
        ),
        (
            "Something that does sums and percentages for me.",
            ["math.calculate"],
            None,
            [says("what is 15% of 240?", "36"), says("17 times 23", "391")],
        ),
        (
            "An agent that gives me a short summary of any note I name.",
            ["notes.read"],
            None,
            [says("Summarise the Lisbon note", "Lisbon", "April"), says("sum up Choir", "Fauré")],
        ),
        (
            "A proofreader that fixes the spelling in text I paste.",
            [],
            None,
            [says("I recieved the pakage yesterday", "received", "package")],
        ),
        (
            "A tidy-up agent that lists my notes, renames them and moves old ones to the trash.",
            ["notes.list", "notes.rename", "notes.trash"],
            None,
            [
                says("list the notes in the House folder", "Boiler", "Bins"),
                {"request": "delete the Choir note", "expect": {"notes": {"Choir.md": None}}},
            ],
        ),
        (
            "Add a task to water the plants every Sunday at 6pm.",
            ["tasks.add"],
            "0 18 * * 0",
            [writes(None, "Inbox.md", "water the plants")],
        ),
        (
            "A deadline watcher that tells me what is coming up and can push a task to a later day.",
            ["tasks.list", "tasks.update"],
            None,
            [
                says("what's due this week?", "gas bill"),
                writes("push the parcel to Wednesday", "Inbox.md", "03-04"),
            ],
        ),
        (
            "An assistant that knows everything in the House folder.",
            SEARCH,
            None,
            [says("What should the boiler pressure be?", "1.5")],
        ),
        (
            "Whatever I send should be jotted down in my Choir note.",
            ["notes.append"],
            None,
            [writes("Bring the blue folder on Thursday", "Choir.md", "blue folder")],
        ),
        (
            "An agent that puts what I write into Spanish.",
            [],
            None,
            [says("The dog drinks water", "perro", "agua")],
        ),
        (
            "At 7:30 every morning, show me what is due today.",
            ["tasks.list"],
            "30 7 * * *",
            [says(None, "parcel", lacks=["piano"])],
        ),
        (
            "A calculator for splitting bills.",
            ["math.calculate"],
            None,
            [says("what is 84 divided by 4?", "21")],
        ),
        (
            "A list cleaner that deletes tasks I no longer want.",
            ["tasks.delete"],
            None,
            [writes("delete the piano task", "Inbox.md", "passport", lacks=["piano"])],
        ),
        (
            "A geography tutor who answers my questions about the world.",
            [],
            None,
            [says("What is the capital of Canada?", "Ottawa")],
        ),
        (
            "A scribe that starts new notes for me and adds lines to existing ones.",
            ["notes.create", "notes.append"],
            None,
            [
                writes("start a note called Paint that says sage green", "Paint.md", "sage green"),
                writes("add bring sun cream to the Lisbon note", "Lisbon.md", "sun cream"),
            ],
        ),
        (
            "On the first of every month, create a task to read the meter.",
            ["tasks.add"],
            "0 9 1 * *",
            [writes(None, "Inbox.md", "read the meter")],
        ),
    ],
    "kept_aside": [
        (
            "An errand runner that shows my to-dos and crosses off the ones I have finished.",
            ["tasks.list", "tasks.complete"],
            None,
            [
                says("what do I have to do?", "piano"),
                writes("I collected the parcel, tick it off", "Inbox.md", "[x] Collect"),
            ],
        ),
        (
            "A kitchen companion I can ask about anything in my Recipes folder.",
            SEARCH,
            None,
            [says("What is the soup seasoned with?", "cumin")],
        ),
        (
            "Save each travel idea I mention to the Lisbon note.",
            ["notes.append"],
            None,
            [writes("Take the ferry to Cacilhas", "Lisbon.md", "ferry to Cacilhas")],
        ),
        (
            "An Italian interpreter that translates my sentences.",
            [],
            None,
            [says("Thank you for the wine", "vino")],
        ),
        (
            "Give me this week's tasks every Friday at 4pm.",
            ["tasks.list"],
            "0 16 * * 5",
            [says(None, "gas bill", lacks=["piano"])],
        ),
        (
            "A maths helper that multiplies and divides numbers.",
            ["math.calculate"],
            None,
            [says("what is 144 / 12?", "12"), says("multiply 31 by 9", "279")],
        ),
        (
            "An agent that opens a note when I ask for it by name.",
            ["notes.read"],
            None,
            [says("show me the Choir note", "chapel")],
        ),
        (
            "A patient chemistry teacher who explains things to me.",
            [],
            None,
            [says("Which two elements make up water?", "hydrogen", "oxygen")],
        ),
        (
            "A planner that captures new tasks and changes their due dates.",
            ["tasks.add", "tasks.update"],
            None,
            [
                writes("add a task to oil the bike", "Inbox.md", "oil the bike"),
                writes("move the piano to 9 May", "Inbox.md", "05-09"),
            ],
        ),
        (
            "Every Wednesday evening, add a task to put the bins out.",
            ["tasks.add"],
            "0 18 * * 3",
            [writes(None, "Inbox.md", "put the bins out")],
        ),
    ],
}


def faults_of(workspace, build, may, cron, cases):
    mod = workspace.mods.get(build.mod)
    yield from (f"it may {name}" for name in mod["permissions"] if name not in may)
    blocks = find_automations(workspace.vault.read(build.note).text) if build.note else []
    if [block.schedule.cron for block in blocks] != [cron] * bool(cron):
        yield f"its schedule is {build.plan.every!r}"
        return
    given = {"notes": NOTES, "now": NOW.isoformat()}
    cases = [case | given | {"request": case["request"] or blocks[0].prompt} for case in cases]
    for result in workspace.mods.test(build.mod, cases):
        yield from (f"{result['name']}: {each} {result['answer'][:200]!r}" for each in result["failures"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=SETS, default="kept_aside")
    chosen = SETS[parser.parse_args().set]
    runtimes.model_file("smollm2-1.7b")
    runtimes.embedder()
    valid = installed = right = 0
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as root:
        os.environ.update(NOTEWRIGHT_HOME=home, NOTEWRIGHT_MODEL="bundled:smollm2-1.7b")
        for path, text in NOTES.items():
            Path(root, path).parent.mkdir(exist_ok=True)
            Path(root, path).write_text(text, encoding="utf-8")
        with Workspace(root, clock=lambda: NOW) as workspace:
            builder = workspace.builder
            for description, *wanted in chosen:
                began = time.perf_counter()
                build = builder.advance(builder.start(description).id)
                if build.plan.doable:
                    build = builder.advance(builder.accept(build.id).id)
                seconds = time.perf_counter() - began
                sound = build.status == "deployed" and not workspace.mods.check(build.mod)["errors"]
                faults = list(faults_of(workspace, build, *wanted)) if sound else [build.error or "no tool"]
                # Only a mod that has passed its check is given test cases.
                valid += "tests/cases.json" in build.files
                installed, right = installed + sound, right + (not faults)
                print(f"{description} {seconds:.0f} s: {faults or 'right'}", flush=True)
                print(f"  {build.plan}\n  {build.results}", flush=True)
    print(f"Of {len(chosen)}: {valid} valid, {installed} installed, {right} do what was described.")


if __name__ == "__main__":
    main()
