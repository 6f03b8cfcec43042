def test_memory_from_adding_to_forgetting(cli):
    [item] = cli("memory", "add", "My locker number is 12", "--json").json
    assert (item["layer"], item["origin"]) == ("semantic", "person")
    assert cli("memory", "search", "locker", "--json").json == [item]
    [new] = cli("memory", "edit", item["id"], "My locker is [ ] 40", "--core", "--json").json
    assert "## Core\n\n- My locker is \\[ ] 40 *(person, 2026-03-02)*" in cli("memory", "export").out
    assert cli("memory", "forget", new["id"]).status == 0
    assert cli("memory", "list", "--json").json == []
    assert cli("memory", "undo", new["id"], "--json").json[0]["status"] == "active"
    assert [cli("memory", *args).status for args in (("forget", "nothing"), ("add", " "))] == [2, 2]


def test_feedback_usage_and_budgets(cli):
    run = cli("ask", "Hi", "--json", replies=["Hello."]).json
    assert cli("runs", "rate", run["id"], "up").status == 0
    assert cli("usage", "--json").json["rows"][0]["thumbs_up"] == 1
    assert "assistant" in cli("usage").out
    assert cli("budget", "--run", "0", "--price", "scripted=1,2", "--json").json["run_budget_usd"] == 0
    assert cli("ask", "Hi", "--json").json["status"] == "over_budget"
    assert [cli("budget", *args).status for args in (("--month", "lots"), ("--price", "x=1"))] == [2, 2]
    assert cli("budget", "--price", "scripted=", "--json").json["prices"] == {}
