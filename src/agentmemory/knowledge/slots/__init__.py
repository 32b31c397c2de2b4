"""Slots: labelled notes of limited size."""
