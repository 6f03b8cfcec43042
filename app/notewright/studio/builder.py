"""From a description to an installed mod, a step at a time. No capability reaches this."""

import json
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from notewright.agents.runner import Runner
from notewright.automations.schedule import parse_schedule
from notewright.cancel import Cancel
from notewright.errors import BadInput, Cancelled, ModelError, NotewrightError, explained
from notewright.folders import locked
from notewright.mods import files
from notewright.mods.installed import mods_dir
from notewright.mods.mods import Mods
from notewright.mods.revisions import as_json, slug
from notewright.mods.terms import Terms
from notewright.runs.events import Emit, Progress, ignore
from notewright.scenes.catalog import Catalog
from notewright.store.database import Database
from notewright.strings import numbered, storable
from notewright.studio import planning, trials
from notewright.studio.assembly import assemble, automation_note
from notewright.studio.plan import WITHOUT_TOOL, Build, Plan, RunScene, Status
from notewright.vault.files import read_bytes
from notewright.vault.vault import Vault

LONGEST_DESCRIPTION = 1000
NO_TOOL = "No tool can do any of this. Choose one for a job, or enable a mod that has one and start again."
UNTESTED = "It was not tested, as all its jobs reach beyond the vault."
DOING: dict[Status, str] = {
    "planning": "Planning",
    "generating": "Writing the agent",
    "generated": "Writing its test cases",
    "testing": "Testing it on a copy of the vault",
}


class Builder:
    def __init__(
        self,
        state: Database,
        vault: Vault,
        catalog: Catalog,
        runner: Runner,
        mods: Mods,
        require_model: Callable[[], object],
    ) -> None:
        self._state, self._vault, self._catalog = state, vault, catalog
        self._runner, self._mods, self._require_model = runner, mods, require_model

    def all(self) -> list[Build]:
        """The newest first."""
        rows = self._state.query("SELECT data FROM builds ORDER BY rowid DESC")
        return [Build.model_validate_json(data) for (data,) in rows]

    def get(self, id: str) -> Build:
        for (data,) in self._state.query("SELECT data FROM builds WHERE id = ?", id):
            return Build.model_validate_json(data)
        raise BadInput(f"There is no build {id!r}. `notewright agents builds` lists them.")

    def start(self, description: str) -> Build:
        description = " ".join(storable(description).split())
        if not any(map(str.isalpha, description)):
            raise BadInput("Describe the agent in a sentence, such as “an agent that lists my late tasks”.")
        if len(description) > LONGEST_DESCRIPTION:
            raise BadInput(f"A description is at most {LONGEST_DESCRIPTION:,} characters. Shorten it.")
        self._require_model()
        return self._save(Build(id=secrets.token_hex(4), description=description))

    def revise(self, id: str, plan: Plan) -> Build:
        with self._holding(id):
            build = self._open_to_change(id)
            build.plan = planning.settled(plan, self._catalog)
            return self._save(build)

    def accept(self, id: str, plan: Plan | None = None) -> Build:
        """The person's yes to the plan, or to their own version of it. One that failed is tried anew."""
        with self._holding(id):
            build = self._open_to_change(id)
            plan = planning.settled(plan or build.plan, self._catalog)
            if not plan.doable:
                raise BadInput(NO_TOOL)
            return self._save(Build(id=id, description=build.description, status="generating", plan=plan))

    def _open_to_change(self, id: str) -> Build:
        if (build := self.get(id)).status not in ("planned", "failed"):
            raise BadInput(f"That build is {build.status}, so its plan can no longer be changed.")
        self._catalog.refresh()
        return build

    def discard(self, id: str) -> None:
        """Its mod stays, if it got that far."""
        with self._holding(id):
            self._state.query("DELETE FROM builds WHERE id = ?", id)

    def advance(self, id: str, *, emit: Emit = ignore, cancel: Cancel | None = None) -> Build:
        """Go on until it needs the person, or has ended. Stopped or without a model, it stays where it is."""

        def progress(event: Any) -> None:
            if isinstance(event, Progress):
                emit(event)

        run = partial(self._run, progress, cancel)
        with self._holding(id):
            build = self.get(id)
            while build.status in DOING:
                self._require_model()
                self._catalog.refresh()
                emit(Progress(DOING[build.status], 0, 0))
                try:
                    self._step(build, run, progress, cancel)
                except ModelError:
                    raise
                except NotewrightError as error:
                    build.status, build.error = "failed", str(error)
                self._save(build)
        return build

    def _step(self, build: Build, run: RunScene, emit: Emit, cancel: Cancel | None) -> None:
        if build.status == "planning":
            build.plan = planning.plan_for(build.description, self._vault, self._catalog, run)
            build.status = "planned"
        elif build.status == "generating":
            self._generate(build, run)
            build.status = "generated"
        elif build.status == "generated":
            build.files["tests/cases.json"] = trials.write_cases(build, self._catalog, run)
            build.status = "testing"
        else:
            with _as_folder(build) as folder:
                build.results = trials.try_out(folder, self._mods, self._vault.root, emit, cancel)
            self._install(build)
            self._write_notes(build)
            build.status = "deployed"

    def _generate(self, build: Build, run: RunScene) -> None:
        plan, catalog = build.plan, self._catalog
        build.mod = self._free_id(plan.name)
        words = run(
            "build_generate", {"description": build.description, "jobs": [j.text for j in plan.doable]}
        )
        says = [[say.strip() for say in each if say.strip()] for each in words["says"]]
        build.files = assemble(build.mod, build.description, plan, words["prompt"], says, catalog)
        with _as_folder(build) as folder:
            if faults := self._mods.check(folder)["errors"]:
                raise BadInput("\n".join(fault.replace(f"{folder}/", "") for fault in faults))

    def _free_id(self, name: str) -> str:
        """The mod's id is also its agent's, which people type bare, so no scene may have it either."""
        ids, scenes = numbered(slug(name, "_", "agent")[:35], "_"), self._catalog.names()
        return next(each for each in ids if each not in scenes and self._mods.is_unused(each))

    def _install(self, build: Build) -> None:
        if build.results and not any(each["passed"] for each in build.results):
            raise BadInput("It passed none of its test cases. Change the plan, and build it again.")
        texts, place = _texts(build), mods_dir() / build.mod
        if self._mods.is_unused(build.mod):
            self._mods.add(build.mod, texts)
            return
        # It may be this very mod: a crash can come between installing and saying so.
        with explained(f"read {place}"):
            if any(read_bytes(place / path) != text.encode() for path, text in texts.items()):
                raise BadInput(f"Another mod has taken the id {build.mod} meanwhile. Build it again.")

    def _write_notes(self, build: Build) -> None:
        """Those that the plan showed. None that is there is touched."""
        plan, vault = build.plan, self._vault
        for path in self._new_notes(plan):
            vault.write(path, None, "", "builder")
        if plan.every:
            tools = (job.tool for job in plan.doable if job.tool not in WITHOUT_TOOL)
            changes = any(self._catalog.changes_things(self._catalog.get(tool)) for tool in tools)
            text, path = automation_note(build.mod, plan, changes), f"Automations/{build.mod}.md"
            if not (vault.exists(path) and vault.read(path).text == text):
                path = vault.free_name(path, "built") if vault.exists(path) else path
                vault.write(path, None, text, "builder")
            build.note = path

    def _new_notes(self, plan: Plan) -> list[str]:
        named = dict.fromkeys(job.note for job in plan.doable if job.note)
        return [path for path in named if not self._vault.exists(path)]

    def words(self, plan: Plan) -> list[str]:
        """All that a yes to the plan would lead to, beyond its jobs."""
        plan = planning.settled(plan, self._catalog)
        if not plan.doable:
            return [NO_TOOL]
        # From the manifest itself, so that the plan promises just what enabling will ask.
        made = assemble("plan", plan.name, plan, "", [[] for _ in plan.doable], self._catalog)
        lines = Terms.model_validate(made[files.MANIFEST]).words(self._catalog.capabilities)
        folders = self._vault.folders()
        lines += [f"The vault has no folder {each} yet." for each in plan.library if each not in folders]
        lines += [f"The note {path} will be made." for path in self._new_notes(plan)]
        if plan.every:
            when = parse_schedule(plan.every).words
            lines.append(f"{when}: a block for that will be written in Automations, for you to approve.")
        else:
            lines.append("It has no schedule, and runs only when you ask.")
        return lines

    def _run(self, emit: Emit, cancel: Cancel | None, scene: str, args: dict[str, Any]) -> Any:
        run, output = self._runner.run_scene(self._catalog.get(scene, "action"), args, False, emit, cancel)
        if run.status == "cancelled":
            raise Cancelled
        if run.status != "done":
            raise NotewrightError(f"The model could not do its part. Try again, or reword it. ({run.error})")
        return output

    def _save(self, build: Build) -> Build:
        self._state.query(
            "INSERT INTO builds VALUES (?, ?) ON CONFLICT DO UPDATE SET data = excluded.data",
            build.id,
            storable(json.dumps(build.model_dump(), ensure_ascii=False)),
        )
        return build

    def _holding(self, id: str) -> AbstractContextManager[None]:
        self.get(id)
        busy = BadInput("That build is under way in another window or command.")
        return locked(self._state.path.with_name(f"build-{id}.lock"), 0, busy)


def _texts(build: Build) -> dict[str, str]:
    return {path: storable(as_json(data)) for path, data in build.files.items()}


@contextmanager
def _as_folder(build: Build) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, build.mod).resolve()
        for path, text in _texts(build).items():
            files.put(folder / path, text.encode())
        yield folder
