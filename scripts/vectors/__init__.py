"""Checks the library against recorded vectors, for scripts/replay-vectors."""
