"""Help with writing a note: formatting, finding, properties, attachments, templates and rewrites."""
