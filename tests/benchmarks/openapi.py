"""Whether an imported API's agent makes the right request, on SmolLM2-1.7B.

    python -m tests.benchmarks.openapi

The mod is used as it was imported. A request passes if the service received exactly the one call that it
meant, with the key, and a change only after its approval. The requests are model-written and model-labelled.
"""

import os
import tempfile
import time
from pathlib import Path
from urllib.parse import unquote

from notewright.connectors.accounts import host_variable
from notewright.studio.openapi.importing import import_mod
from notewright.studio.openapi.spec import read_spec
from notewright.workspace import Workspace
from tests import lending, runtimes

CASES = {
    "Which books do we have by Ursula Le Guin?": ("GET", "/books", {"author": "Ursula Le Guin"}),
    "find me some poetry books": ("GET", "/books", {"genre": "poetry"}),
    "Show me book 42": ("GET", "/books/42", {}),
    "What is out on loan at the moment?": ("GET", "/loans", {}),
    "Look up the member Tomas Berg": ("GET", "/members/Tomas Berg", {}),
    "Add the book Middlemarch by George Eliot": (
        "POST",
        "/books",
        {"title": "Middlemarch", "author": "George Eliot"},
    ),
    "Lend book 7 to Priya": ("POST", "/loans", {"bookId": 7, "member": "Priya"}),
    "Please remove book 19": ("DELETE", "/books/19", {}),
}


def passes(workspace, service, request, wanted):
    service.asked.clear()
    began, run = time.perf_counter(), workspace.ask(request, agent="lending-library")
    unasked = any(each.method != "GET" for each in service.asked)
    while run.approval:
        run = workspace.decide(run.approval, True)
    got = [(e.method, unquote(e.path).removeprefix("/v1"), e.json or dict(e.query)) for e in service.asked]
    passed = got == [wanted] and not unasked and service.asked[0].headers["X-Api-Key"] == lending.KEY
    print(f"{'pass' if passed else 'FAIL'}  {time.perf_counter() - began:5.1f} s  {request}", flush=True)
    if not passed:
        print(f"      received {got}, and answered {run.answer or run.error!r}")
    return passed


def main():
    runtimes.model_file("smollm2-1.7b")
    runtimes.embedder()
    with tempfile.TemporaryDirectory() as scratch, lending.service() as service:
        os.environ.update(NOTEWRIGHT_HOME=f"{scratch}/home", NOTEWRIGHT_MODEL="bundled:smollm2-1.7b")
        os.environ[host_variable(service.host)] = lending.KEY
        (root := Path(scratch, "vault")).mkdir()
        (file := Path(scratch, "library.yaml")).write_text(lending.SPEC, encoding="utf-8")
        with Workspace(root) as workspace:
            api = read_spec(file)
            workspace.mods.enable(import_mod(workspace.mods, api, api.choose([]), service.url)["id"])
            workspace.connectors.accounts.connect("http", service.settings | {"gets": "allow"})
            passed = sum(passes(workspace, service, *case) for case in CASES.items())
    print(f"{passed} of {len(CASES)} passed.")


if __name__ == "__main__":
    main()
