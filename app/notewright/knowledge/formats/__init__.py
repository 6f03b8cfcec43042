"""One reader for each kind of document: `read(data)` gives each place with its lines."""
