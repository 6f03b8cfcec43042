"""The Runs screen, earlier versions and the trash."""
