"""Tells PyInstaller what the package needs beyond its imports."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

datas = collect_data_files("notewright")
# Child processes are started by their module's name.
hiddenimports = collect_submodules("notewright")
# One of them is run as a file.
module_collection_mode = "pyz+py"
