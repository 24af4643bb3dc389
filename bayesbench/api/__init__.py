"""The Python interface: one function for each command, and what they return."""
