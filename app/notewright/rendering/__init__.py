"""A note as HTML, for the reading view and for export. Nothing here needs Qt."""
