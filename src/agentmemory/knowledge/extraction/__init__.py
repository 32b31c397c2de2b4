"""Reads people, organizations, places, their facts and figures from prose, with no model."""
