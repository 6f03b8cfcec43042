from tests.studio.test_builder import CASE, LISTS, NAME, PROMPT, SAYS


def test_a_plan_waits_for_a_yes_and_the_mod_for_another(command, model, root):
    model.replies += [NAME, "delete_task", PROMPT, SAYS, CASE, *LISTS]
    planned = command("agents", "build", "List late tasks", "--vault", root, "--json")
    assert (planned.status, planned.json["status"]) == (3, "planned")

    again = ["agents", "build", "--resume", planned.json["id"], "--vault", root]
    assert command(*again, "--tool", "2=list_tasks").status == 2
    built = command(*again, "--tool", "1=list_tasks", "--name", "Stragglers", "--yes")
    assert (built.status, "mods enable stragglers" in built.out) == (0, True)
    assert [m["status"] for m in command("mods", "list", "--json").json if m["id"] == "stragglers"] == ["off"]
    assert [each["status"] for each in command("agents", "builds", "--vault", root, "--json").json] == [
        "deployed"
    ]


def test_an_impossible_schedule_says_how_to_mend_it_and_a_late_change_is_refused(command, model, root):
    model.replies += [NAME, "list_tasks", PROMPT, SAYS, CASE, *LISTS]
    refused = command("agents", "build", "Every 0 minutes, list late tasks", "--vault", root)
    [build] = command("agents", "builds", "--vault", root, "--json").json
    assert refused.status == 2 and f"--resume {build['id']}" in refused.err

    again = ["agents", "build", "--resume", build["id"], "--vault", root]
    assert command(*again, "--every", "", "--yes").status == 0
    assert "no longer be changed" in command(*again, "--name", "Other").err
