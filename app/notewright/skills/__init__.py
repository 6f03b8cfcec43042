"""Skills: `SKILL.md` folders of guidance, their four scopes, matching and drafts."""
