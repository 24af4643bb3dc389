"""Data sets that need no network: classic tables and seeded generators."""
