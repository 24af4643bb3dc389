"""The SQLite store: private tables behind public views."""
