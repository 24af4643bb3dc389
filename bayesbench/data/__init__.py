"""From a file, a plugin or arrays to numbers and class codes."""
