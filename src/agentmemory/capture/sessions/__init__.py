"""Sessions, and the commits made in them."""
