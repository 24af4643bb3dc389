"""The parts of `auto`: its candidates, the views of the table that they see, and their weights."""
