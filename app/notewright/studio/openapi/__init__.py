"""Making a mod from an OpenAPI 3 file, and mending its tools."""
