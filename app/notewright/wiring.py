"""Opens a vault, makes its parts and closes them."""

import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from notewright import exports, recent
from notewright.automations.inbox import Inbox
from notewright.automations.reminders import Reminders
from notewright.cancel import Cancel
from notewright.connectors.accounts import Accounts
from notewright.connectors.mcp.servers import Servers
from notewright.connectors.offered import Connectors
from notewright.connectors.record import UNTRUSTED
from notewright.contacts import People
from notewright.errors import BadInput, NotewrightError
from notewright.expressions import capabilities as math_capabilities
from notewright.folders import expanded, vault_dir
from notewright.gate.approvals import Approvals
from notewright.gate.capability import Caller, Capability
from notewright.gate.gate import Gate
from notewright.gate.grant import WRITE, Grant
from notewright.gate.rules import Rules
from notewright.knowledge import capabilities as knowledge_capabilities
from notewright.knowledge import document_capabilities, picking
from notewright.knowledge.index import Index
from notewright.learning.learning import Learning
from notewright.memory.capabilities import MemoryCapabilities
from notewright.memory.memory import Memory
from notewright.models.base import Model
from notewright.models.registry import Models
from notewright.review import Review
from notewright.runs import capabilities as run_capabilities
from notewright.runs.ledger import Ledger
from notewright.runs.records import Runs
from notewright.runs.threads import Threads
from notewright.settings import Settings
from notewright.skills.drafts import Drafts
from notewright.skills.scopes import Scopes
from notewright.store.state import open_state
from notewright.tables.capabilities import TableCapabilities
from notewright.tables.locks import guarded
from notewright.undo import Undo
from notewright.vault import capabilities as vault_capabilities
from notewright.vault.shelf import Shelf
from notewright.vault.times import local_time
from notewright.vault.vault import Vault
from notewright.vault.versions import Versions

if TYPE_CHECKING:
    from notewright.agents.runner import Runner
    from notewright.automations.automations import Automations
    from notewright.automations.scheduler import Scheduler
    from notewright.blocks.running import Blocks
    from notewright.mods.mods import Mods
    from notewright.rendering.plugins import Block, Renderer
    from notewright.scenes.catalog import Catalog
    from notewright.studio.builder import Builder
    from notewright.tables.filling import Filler
    from notewright.tables.tables import Tables

# How often closing a vault tidies it, for people who never run the scheduler.
TIDY_SECONDS = 6 * 3600


class _SceneParts(NamedTuple):
    catalog: "Catalog"
    runner: "Runner"
    blocks: "Blocks"
    automations: "Automations"
    scheduler: "Scheduler"
    mods: "Mods"


class Wiring:
    """The parts of an open vault. `Workspace` adds what the front ends do with them."""

    def __init__(
        self,
        root: Path | str,
        *,
        model: Model | None = None,
        clock: Callable[[], datetime] = local_time,
        host: "Wiring | None" = None,
    ) -> None:
        """With a `host` it is a throwaway vault, which borrows that one's models and keeps its own data."""
        root = expanded(root)
        if not root.is_dir():
            raise BadInput(f"{root} is not a folder. A vault is a folder of Markdown notes.")
        self.clock = clock
        self.settings = Settings.load()
        self._host, data = host, root / ".data" if host else vault_dir(root)
        self.state = open_state(data)
        self.vault = Vault(root, self.state, clock)
        self.shelf = Shelf(self.vault)
        self.models: Models = host.models if host else Models(self.settings, model)
        self.index = Index(self.vault, data, self.models, self.settings)
        self.threads = Threads(self.state)
        self.runs = Runs(self.state)
        self.approvals = Approvals(self.state, clock)
        self.rules = Rules(self.state, lambda mod: self.mods.key_of(mod))
        self.changes = Undo(self.state, self.vault, self.runs, self.approvals)
        self.versions = Versions(self.vault, self.state)
        self.inbox = Inbox(self.state, clock)
        self.reminders = Reminders(self.state, self.inbox)
        self.servers: Servers = host.servers if host else Servers()
        # For the reading view and exports, by a fence's language or an embed's suffix.
        self.renderers: dict[str, Renderer] = dict.fromkeys(("base", ".base"), self._render_table)
        self.renderers["tasks"] = self._render_tasks
        self.skill_scopes = Scopes(self.vault.root)
        self.skill_drafts = Drafts(self.state, self.skill_scopes)
        self.memory = Memory(self.state, clock, self.models.embedder)
        self.learning = Learning(self.state, clock, self.models.embedder)
        self.ledger = Ledger(self.settings)
        accounts = Accounts({"contacts": {}} if host else None)
        people = People(accounts, self.shelf, lambda: self.tables)
        self.connectors = Connectors(accounts, self.state, clock, people.address_of, people.test)
        capabilities = [
            *self.connectors.capabilities(),
            *people.capabilities(),
            *exports.capabilities(self.shelf, self.renderers),
            *picking.capabilities(self.models.embedder),
            *MemoryCapabilities(self.memory, self.settings, self._is_local).capabilities(),
            *self.skill_drafts.capabilities(),
            *self.reminders.capabilities(),
            *vault_capabilities.capabilities(self.shelf),
            *knowledge_capabilities.capabilities(self.vault, self.index),
            *document_capabilities.capabilities(self.vault),
            *math_capabilities.capabilities(),
            *run_capabilities.capabilities(),
            *recent.capabilities(self.runs),
            *TableCapabilities(self.vault, lambda: self.tables, lambda: self.filler).capabilities(),
        ]
        capabilities = guarded(capabilities, self.vault, lambda: self.tables)
        writes = self.vault.history.writes
        self._gate = Gate(capabilities, self.approvals, self.rules, writes, self.servers.offers)
        self.capabilities: Mapping[str, Capability] = self._gate.capabilities
        self._tidied = self.state.path.with_name("tidied")
        self._closed = False
        self._wiring = threading.Lock()
        self._wired: _SceneParts | None = None
        self._tables: Tables | None = None
        self.vault.moves.finish()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._wired:
            self._wired.scheduler.close()
        # Housekeeping must not fail the command that it follows.
        with suppress(NotewrightError, OSError):
            last = self._tidied.stat().st_mtime if self._tidied.exists() else 0
            if not self._closed and abs(self.clock().timestamp() - last) > TIDY_SECONDS:
                self.tidy()
        self._closed = True
        if not self._host:
            self.servers.close()
            self.models.close()
        if self._tables:
            self._tables.close()
        self.vault.close()
        self.index.close()
        self.ledger.close()
        self.state.close()

    @property
    def _parts(self) -> _SceneParts:
        """Made on first use: their libraries are slow to import, and `tasks` or `search` need none."""
        with self._wiring:
            if self._wired is None:
                from notewright.agents.brain import BRAIN
                from notewright.agents.decide_node import DECIDE
                from notewright.agents.llm_node import LLM
                from notewright.agents.runner import Runner
                from notewright.automations.automations import Automations
                from notewright.automations.fires import Fires
                from notewright.automations.registry import Registry
                from notewright.automations.scheduler import Scheduler
                from notewright.blocks.running import Blocks
                from notewright.mods.mods import Mods
                from notewright.scenes.catalog import Catalog
                from notewright.scenes.nodes import PLAIN_NODES
                from notewright.scenes.servers import ServerTools

                nodes = PLAIN_NODES | {"agent_brain": BRAIN, "decide": DECIDE, "llm": LLM}
                catalog = Catalog(nodes, self._gate.capabilities)
                tools = ServerTools(self.servers.offers)
                catalog.sources.append(tools)
                catalog.lent = tools.lent
                runner = Runner(
                    self.state,
                    catalog,
                    self._gate,
                    self.models,
                    self.settings,
                    self.skill_scopes,
                    self.memory,
                    self.learning,
                    self.ledger,
                    self.clock,
                    self.index.yielding,
                )
                blocks = Blocks(self.vault, runner, self.runs, self.clock)
                registry = Registry(self.vault, self.state, catalog, self.inbox)
                fires = Fires(self.state, self.vault, registry, catalog, runner, self.inbox, self.clock)
                scheduler = Scheduler(fires, self.reminders, self.tidy, self._follow_settings, self.keep_up)
                automations = Automations(fires, self._gate)
                mods = Mods(catalog, self._throwaway, self.connectors.accounts)
                self._wired = _SceneParts(catalog, runner, blocks, automations, scheduler, mods)
            return self._wired

    @property
    def catalog(self) -> "Catalog":
        self._parts.catalog.refresh()
        return self._parts.catalog

    @property
    def blocks(self) -> "Blocks":
        return self._parts.blocks

    @property
    def automations(self) -> "Automations":
        return self._parts.automations

    @property
    def scheduler(self) -> "Scheduler":
        return self._parts.scheduler

    @property
    def mods(self) -> "Mods":
        return self._parts.mods

    @property
    def builder(self) -> "Builder":
        from notewright.studio.builder import Builder

        return Builder(self.state, self.vault, self.catalog, self._parts.runner, self.mods, self.models.get)

    @property
    def tables(self) -> "Tables":
        with self._wiring:
            if self._tables is None:
                from notewright.tables.answers import Answers
                from notewright.tables.tables import Tables

                answers = Answers(self.state, self.models.name)
                self._tables = Tables(self.vault, self.clock, answers, self.state.path.parent)
            return self._tables

    @property
    def filler(self) -> "Filler":
        from notewright.tables.filling import Filler

        return Filler(self._parts.runner.ask_for_cell, self.models.name)

    @property
    def review(self) -> Review:
        def call(name: str, args: object) -> object:
            return self._gate.call_as_person(name, args, Caller(Grant(), self.clock()))

        return Review(self.state, self.rules, self.skill_drafts, self.inbox, self.clock, call)

    def keep_up(self, cancel: Cancel, *, now: bool = False) -> None:
        """Memory's upkeep and the weekly review, as far as they are due."""
        from notewright.upkeep import Upkeep

        if self.settings.memory or now:
            weekly = self.review.run if self.settings.learning else lambda: None
            Upkeep(self.memory, self.learning, self.models, self.inbox, self.clock, weekly).catch_up(
                cancel, now=now
            )

    def _is_local(self, capability: str) -> bool:
        known = self.capabilities.get(capability)
        return bool(known and known.effects <= WRITE and not capability.startswith(UNTRUSTED))

    def _render_tasks(self, block: "Block") -> str:
        from notewright.rendering.tasks import render_tasks

        return render_tasks(self.shelf, self.clock().date(), block)

    def _render_table(self, block: "Block") -> str:
        from notewright.rendering.tables import render_table

        return render_table(self.tables, block)

    @contextmanager
    def _throwaway(self, root: Path, now: datetime | None) -> Iterator[tuple["Catalog", "Runner"]]:
        with type(self)(root, clock=lambda: now or self.clock(), host=self) as workspace:
            yield workspace.catalog, workspace._parts.runner

    def tidy(self) -> None:
        """Drop what has been kept long enough."""
        now = self.clock().timestamp()
        # Read anew: another process may have been told to keep more. If they cannot be read, all is kept.
        with suppress(BadInput):
            cutoff = now - Settings.load().keep_days * 86_400
            self.runs.expire(cutoff)
            self.vault.history.thin(cutoff)
            self.vault.moves.forget(cutoff)
        self.memory.purge()
        self.state.drop_copies(now - 30 * 86_400)
        self.vault.sweep()
        with suppress(OSError):
            self._tidied.touch(0o600)
            os.utime(self._tidied, (now, now))

    def _follow_settings(self) -> None:
        """`serve` runs for weeks, in which the person may choose another model or forbid remote ones."""
        with suppress(BadInput):
            if self.settings.reload():
                self.models.reload()
