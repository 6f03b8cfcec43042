"""Writing mods for tests."""

import json

from notewright.gate.capability import Args, Capability, Proposal

ANY = {"type": "object", "properties": {"name": {"type": "string"}, "args": {"type": "object"}}}


def scene(id, node=None, **more):
    nodes, output = ({"it": node}, "$it") if node else ({}, id)
    return {"format": 1, "id": id, "description": "A test.", "nodes": nodes, "output": output, **more}


def capability(name, **args):
    return {"type": "capability", "name": name, "args": args}


# These pick what to call as they run, so no check on load can see it.
CALL = scene("call", {"type": "capability", "name": "$input.name", "args": "$input.args"}, args=ANY)
ENTER = scene("enter", {"type": "scene", "id": "$input.name", "args": "$input.args"}, args=ANY)


def write(folder, *scenes, files=None, **manifest):
    """A mod in that folder, with the folder's name as its id."""
    texts = {"mod.json": {"format": 1, "id": folder.name, **manifest}}
    texts |= {f"scenes/{each['id']}.json": each for each in scenes} | (files or {})
    for path, data in texts.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(data if isinstance(data, str) else json.dumps(data), encoding="utf-8")
    return folder


def edit(folder, **changes):
    file = folder / "mod.json"
    # In one step, since a screen may be reading it.
    (draft := folder / ".draft").write_text(json.dumps(json.loads(file.read_text()) | changes))
    draft.replace(file)


def held(folder):
    return sorted(path.name for path in folder.iterdir())


class PostArgs(Args):
    host: str


def add_post(workspace):
    """Adds an outbound capability that only notes where it would have sent. Gives those hosts."""
    sent = []

    def post(caller, args):
        return Proposal(
            f"Post to {args.host}", "", args.host, lambda: sent.append(args.host), hosts=(args.host,)
        )

    effects = frozenset({"read", "outbound"})
    workspace._gate.capabilities["test.post"] = Capability("test.post", "Post it.", effects, PostArgs, post)
    return sent
