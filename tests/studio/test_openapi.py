import base64
import json

import pytest

from notewright.connectors.accounts import host_variable
from notewright.errors import BadInput, Conflict
from notewright.studio.openapi.fixing import propose_fix
from notewright.studio.openapi.importing import import_mod
from notewright.studio.openapi.spec import read_spec
from tests import lending
from tests.connectors.accounts.conftest import secrets  # noqa: F401
from tests.scripted import call
from tests.studio.test_builder import NAME, PROMPT, SAYS

MOD = "lending-library"
NEW_BOOK = {"title": "Emma", "author": "Jane Austen"}


@pytest.fixture
def spec(tmp_path):
    def spec(text=lending.SPEC, **parts):
        text = json.dumps({"openapi": "3.1.0", **parts}) if parts else text
        (tmp_path / "spec").write_bytes(text.encode())
        return read_spec(tmp_path / "spec")

    return spec


@pytest.fixture
def service():
    with lending.service() as started:
        yield started


@pytest.fixture
def library(open_with, spec, service):
    workspace, workspace.model = open_with()
    api = spec()
    workspace.mods.enable(import_mod(workspace.mods, api, api.choose([]), service.url)["id"])
    workspace.connectors.accounts.connect("http", service.settings, lending.KEY)
    return workspace


def tried(workspace, tool, **args):
    run, _ = workspace.run_scene(tool, args)
    return workspace.decide(run.approval, True) if run.approval else run


def posting(schema):
    return {"/a": {"post": {"requestBody": {"content": {"application/json": {"schema": schema}}}}}}


def test_an_import_is_an_ordinary_mod_that_is_off(open_with, spec):
    workspace, _ = open_with()
    api = spec("\ufeff" + lending.SPEC.replace("\n", "\r\n"))
    mod = import_mod(workspace.mods, api, api.choose(["addBook", "get_book"]))
    assert (mod["enabled"], mod["permissions"], mod["hosts"]) == (
        False,
        ["http.request"],
        ["library.invalid"],
    )
    assert mod["tools"] == [f"{MOD}/add_book", f"{MOD}/get_book"] and mod["agents"] == [f"{MOD}/{MOD}"]
    assert "host=library.invalid scheme=header name=X-Api-Key --secret" in mod["needs"][0]
    assert workspace.mods.check(MOD)["warnings"] == []
    add, get = workspace.mods.actions(MOD)
    assert (
        list(add["args"]["properties"]) == ["title", "author", "year"]
        and add["changes"]
        and not get["changes"]
    )
    assert api.unsupported(api.operations) == [
        "upload_cover: it is left out, as it needs a body of image/png."
    ]
    assert import_mod(workspace.mods, api, api.choose([]))["id"] == f"{MOD}-2"
    for name, said in (("uploadCover", "image/png"), ("get_bok", "Did you mean 'get_book'")):
        with pytest.raises(BadInput, match=said):
            api.choose([name])


def test_an_agent_drives_the_service_and_a_change_always_waits(library, service):
    library.connectors.accounts.connect("http", service.settings | {"gets": "allow"})
    library.model.replies += [call("search_books", author="Butler"), "We have Kindred."]
    assert library.ask("Anything by Butler?", agent=MOD).answer == "We have Kindred."
    assert (
        service.asked[0].query == [("author", "Butler")]
        and "Kindred" in library.model.requests[1].messages[-1].text
    )
    library.model.replies += [call("add_book", **NEW_BOOK), "It is added."]
    run = library.ask("Add Emma by Jane Austen", agent=MOD, approve=True)
    assert run.status == "needs_approval" and len(service.asked) == 1
    assert library.decide(run.approval, True).status == "done"
    assert (service.asked[1].method, service.asked[1].json) == ("POST", NEW_BOOK)
    assert lending.KEY not in str([library.runs.trail(run.id), library.model.requests])
    run, _ = library.run_scene("delete_book", {"book_id": 7})
    assert library.decide(run.approval, False).status != "done" and len(service.asked) == 2


def test_a_get_asks_until_the_person_allows_it(library, service):
    run, _ = library.run_scene("get_book", {"book_id": 7})
    assert run.approval and not service.asked
    assert "- title: Kindred" in library.reply_of(library.decide(run.approval, True), {"book_id": 7})


def test_values_stay_data(library, service):
    tried(library, "get_member", name="a/b?c=1#d %41 {name} é")
    assert (service.asked[0].path, service.asked[0].query) == (
        "/v1/members/a%2Fb%3Fc%3D1%23d%20%2541%20%7Bname%7D%20%C3%A9",
        [],
    )
    tried(library, "search_books", author="x&genre=crime#{{ 1 }}")
    assert service.asked[1].query == [("author", "x&genre=crime#{{ 1 }}")]
    for name in ("", ".", "..", "../loans"):
        assert "cannot be empty" in tried(library, "get_member", name=name).error
    assert len(service.asked) == 2


@pytest.mark.parametrize("scheme", ["bearer", "basic", "query"])
def test_each_host_gets_its_own_secret_in_its_own_way(library, service, spec, scheme):
    with lending.service() as other:
        library.mods.enable(import_mod(library.mods, api := spec(), api.choose([]), other.url)["id"])
        settings = other.settings | {"scheme": scheme, "name": "key"}
        library.connectors.accounts.connect("http", settings, "ann:pass word/1")
        other.refuse = lambda asked: (400, {}, [asked.query, asked.headers["Authorization"]])
        run = tried(library, f"{MOD}-2/list_loans")
        coded = base64.b64encode(b"ann:pass word/1").decode()
        assert (other.asked[0].headers["Authorization"], other.asked[0].query) == {
            "bearer": ("Bearer ann:pass word/1", []),
            "basic": (f"Basic {coded}", []),
            "query": (None, [("key", "ann:pass word/1")]),
        }[scheme]
        assert "[secret]" in run.error and other.asked[0].headers["X-Api-Key"] is None
        assert not any(part in str(library.runs.trail(run.id)) for part in ("word/1", "word%2F1", coded))
        library.connectors.accounts.forget_host(other.host)
    assert tried(library, f"{MOD}/list_loans").status == "done"
    assert library.connectors.accounts.secrets() == [lending.KEY]
    assert host_variable("a-b.example") != host_variable("a.b.example")


def test_unsupported_parts_are_listed_and_nothing_is_fetched(spec, service):
    parameters = [{"name": "sid", "in": "cookie"}, {"name": "f", "in": "query", "style": "deepObject"}]
    paths = posting({"properties": {"far": {"$ref": f"{service.url}/far.json"}}})
    paths["/b"] = {"get": {"parameters": parameters}, "head": {}, "put": {"parameters": [{"$ref": "x.yaml"}]}}
    api = spec(paths=paths, webhooks={"a": {}})
    said = " ".join(api.unsupported(api.operations))
    assert all(part in said for part in ("far.json", "x.yaml", "cookie", "parameter f", "HEAD", "Webhooks"))
    assert [each.id for each in api.choose([])] == ["post_a", "get_b"] and not service.asked


def test_cycles_and_reference_bombs_are_cut(spec, open_with):
    def ref(name):
        return {"$ref": f"#/components/schemas/{name}"}

    schemas = {f"s{n}": {"properties": {f"p{k}": ref(f"s{n + 1}") for k in range(30)}} for n in range(40)}
    schemas |= {
        "loop": ref("loop"),
        "tree": {"properties": {"up": ref("tree")}},
        "all": {"allOf": [ref("all")] * 50},
    }
    body = {"properties": {name: ref(name) for name in ("loop", "tree", "gone", "all", "s0")}}
    api = spec(paths=posting(body), components={"schemas": schemas})
    said = " ".join(api.unsupported(api.operations))
    assert all(part in said for part in ("does not end", "holds itself", "leads nowhere", "too large"))
    assert not import_mod(open_with()[0].mods, api, api.operations, "https://a.invalid")["errors"]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}x]\n" for n in range(20))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (BOMB, "too large"),
        ("a: &a [*a]", "too deeply"),
        ("a: " + "[" * 5000, "too deeply"),
        ('{"a":' * 100_000, "too deeply"),
        ('{"openapi": ', "line 1: not JSON"),
        ("a: [", "YAML cannot be read"),
        ("swagger: '2.0'", "Swagger 2"),
        ("", "not OpenAPI"),
        ("openapi: 3.1.0\npaths: [1]", "no operations"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_cause(spec, text, said):
    with pytest.raises(BadInput, match=said):
        spec(text)


def test_any_part_may_be_of_the_wrong_type(spec, open_with):
    from notewright.vault.yaml_reading import load

    def spoilt(part, junk):
        for key in part if isinstance(part, dict) else range(len(part)) if isinstance(part, list) else ():
            for value in (junk, *spoilt(part[key], junk)):
                yield (
                    part | {key: value} if isinstance(part, dict) else [*part[:key], value, *part[key + 1 :]]
                )

    whole = load(lending.SPEC)
    for junk in (None, [{}], {"a": []}, "$x", 1.5):
        for parts in spoilt({key: whole[key] for key in whole if key != "openapi"}, junk):
            if isinstance(parts["paths"], dict) and "/books" in parts["paths"]:
                assert spec(**parts).operations


def test_the_address_is_needed_and_checked(spec, open_with):
    api, mods = spec(paths={"/a": {"get": {}}}, servers=[{"url": "/v1"}]), open_with()[0].mods
    for url, said in (
        ("", "does not say where"),
        ("ftp://a.invalid", "not a web"),
        ("https://a.invalid?k=1", "host and"),
    ):
        with pytest.raises(BadInput, match=said):
            import_mod(mods, api, api.operations, url)


MISSING = {"detail": [{"type": "missing", "loc": ["query", "branch"], "msg": "Field required"}]}


@pytest.mark.parametrize(
    ("is_right", "refusal", "more"),
    [
        (lambda asked: ("branch", "east") in asked.query, (422, {}, MISSING), {"branch": "east"}),
        (lambda asked: "isbn" in asked.json, (400, {}, {"error": '"isbn" is required'}), {"isbn": "1"}),
        (lambda asked: "author" not in asked.json, (400, {}, "Unknown field: author"), {}),
        (lambda asked: asked.json["title"] == 1, (400, {}, "title must be an integer"), {"title": 1}),
        (lambda asked: asked.method == "PUT", (405, {"Allow": "GET, PUT"}, None), {}),
        (lambda asked: asked.body == "title=Emma&author=Jane+Austen", (415, {}, None), {}),
        (lambda asked: asked.path == "/v2/books/", (308, {"Location": "/v2/books/"}, None), {}),
    ],
)
def test_code_proposes_a_fix_which_works_once_applied(library, service, home, is_right, refusal, more):
    service.refuse = lambda asked: None if is_right(asked) else refusal
    file = home / "mods" / MOD / "scenes" / "add_book.json"
    before, fix = file.read_text(), propose_fix(library.mods, tried(library, "add_book", **NEW_BOOK), None)
    assert fix.revision.diff and file.read_text() == before
    assert fix.apply(library.mods)["enabled"]
    assert tried(library, "add_book", **NEW_BOOK | more).status == "done"
    with pytest.raises(Conflict):
        fix.apply(library.mods)


def test_the_model_reads_what_code_cannot_and_may_only_quote_it(library, service):
    service.refuse = lambda asked: (400, {}, "Kindly tell us the branch")
    run = tried(library, "list_loans")
    library.model.replies += ["unknown", {"name": "branch"}, "missing", {"name": "shelf"}]
    assert '"branch": "$input.branch"' in propose_fix(library.mods, run, library.run_scene).revision.diff
    assert propose_fix(library.mods, run, library.run_scene).revision is None


def test_no_fix_changes_the_host_or_makes_a_look_up_a_change(library, service, closed_port):
    for tool, args, refusal in (
        ("add_book", NEW_BOOK, (307, {"Location": f"http://127.0.0.1:{closed_port}/books"}, None)),
        ("list_loans", {}, (405, {"Allow": "POST"}, None)),
        ("list_loans", {}, (401, {}, None)),
    ):
        service.refuse = lambda asked, refusal=refusal: refusal
        fix = propose_fix(library.mods, tried(library, tool, **args), None)
        assert fix.summary and fix.revision is None


def test_a_build_over_its_tool_names_the_host_and_sends_nothing(library, service):
    asked = []
    service.refuse = asked.append
    library.connectors.accounts.connect("http", service.settings | {"gets": "allow"}, lending.KEY)
    library.model.replies += [NAME, f"{MOD}/list_loans", PROMPT, SAYS]
    builder = library.builder
    build = builder.advance(builder.start("List the loans").id)
    assert f"Contact {service.settings['host']}." in builder.words(build.plan)

    build = builder.advance(builder.accept(build.id).id)
    assert (build.status, build.results, asked) == ("deployed", [], [])
