"""Reaching a running server: its address, the HTTP transport and the public `Client`."""
