"""Finding records by what they say. Features call `service.find`."""
