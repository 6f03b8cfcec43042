from notewright.vault.files import title_of


def data(shown):
    return shown if isinstance(shown, dict) else shown.result().to_json()


def names(shown):
    return [title_of(row["path"]) for row in data(shown)["rows"]]


def column(shown, field):
    return {title_of(row["path"]): row["cells"][field] for row in data(shown)["rows"]}
