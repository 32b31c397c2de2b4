"""Finds names, with one module for each language. A name needs evidence, or it is left out."""
