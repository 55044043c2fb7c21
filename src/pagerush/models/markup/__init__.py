"""Readers for the markup that several families write."""
