"""The translation server."""
