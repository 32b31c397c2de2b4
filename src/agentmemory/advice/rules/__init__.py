"""Saved prohibitions, and the calls that break them."""
