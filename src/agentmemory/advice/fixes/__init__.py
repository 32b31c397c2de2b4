"""Known fixes: what made a failing command pass, offered when it fails that way again."""
