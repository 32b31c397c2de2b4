"""The HTTP surface: REST, the live stream and the viewer."""
