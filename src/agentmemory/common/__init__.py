"""What every other package may use. Standard library only, since the hook imports it."""
