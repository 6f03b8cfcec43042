"""The catalogue's scenes on real servers, with no model."""

from tests.scripted import Scripted


def test_the_daily_briefing_joins_mail_events_and_tasks(workspace, root, post, dates, fire):
    post.deliver("Ana <ana@example.org>", "Tea ![x](https://example.org/x)", "When?")
    post.deliver("Bo <bo@example.org>", "Old news", "Read already.", seen=True)
    dates.add("Choir", "DTSTART:20260323T180000Z", "DTEND:20260323T190000Z")
    (root / "Inbox.md").write_text("- [ ] Pay the rent 📅 2026-03-23\n", encoding="utf-8")
    workspace.mods.enable("daily-briefing")
    assert fire("scene write_briefing")().status == "done"
    text = (root / "Briefings/Briefing 2026-03-23.md").read_text(encoding="utf-8")
    assert all(part in text for part in ("- 19:00: Choir", "- From Ana: Tea", "- Today: Pay the rent"))
    assert "Old news" not in text and "![" not in text


def test_a_watch_notifies_only_as_its_condition_becomes_true_or_its_page_fails(workspace, site):
    workspace.mods.enable("monitor")
    workspace.run_scene("watch_page", {"url": f"{site.url}/shop", "words": "In stock"}, approve=True)
    automations, counts = workspace.automations, []
    automations.approve(*automations.current())
    for text in ("Sold out", "In stock", "Still in stock", None, "In stock", "Sold out", "In stock"):
        site.pages["/shop"] = text and (
            lambda request, text=text: (200, {"Content-Type": "text/plain"}, text)
        )
        automations.run_now(*automations.current())
        counts.append(workspace.state.query("SELECT count(*) FROM inbox")[0][0])
    # The missing page is told of, and its return is not taken for a change.
    assert counts == [0, 1, 1, 2, 2, 2, 3]


def test_a_mod_says_what_to_connect_and_its_cases_never_reach_the_persons_mail(workspace, post):
    assert "connect calendar" in workspace.mods.enable("calendar")["needs"][0]
    assert "connect calendar" in workspace.run_scene("show_calendar", {})[0].error
    [result] = workspace.mods.test("mail", [{"tool": "triage_inbox", "expect": {"status": "done"}}])
    assert "connect mail" in result["failures"][0]


def test_a_report_is_exported_after_its_own_yes(workspace, root):
    (root / "Sales.csv").write_text("Shop;Amount\nA;1,5\nB;2,25\n")
    workspace.mods.enable("report")
    run, _ = workspace.run_scene("write_report", {"request": "Sales as HTML"}, approve=True)
    assert workspace.decide(run.approval, True).status == "done"
    [file] = root.glob("Reports/*.html")
    assert "total of 3.75" in file.read_text(encoding="utf-8") and "<img" in file.read_text(encoding="utf-8")


def test_an_interview_takes_each_reply_as_it_is(workspace, root):
    workspace.mods.enable("branding")
    workspace.model.info = Scripted(native_tools=False).info
    workspace.model.replies[:] = ["brand_brief", {"name": "Lumen"}, "It lights desks.", "See more"]
    said = ("Brand Lumen", "Lamps", "Students", "No glare", "Not too loud")
    answers = [workspace.ask(text, agent="brand", thread="t", approve=True).answer for text in said]
    assert answers[:2] == ["What does the brand offer?", "Whom is it for?"]
    assert (
        "## Difference\n\nNo glare\n\n## Voice\n\nNot too loud"
        in (root / "Brand/Lumen brand brief.md").read_text()
    )
