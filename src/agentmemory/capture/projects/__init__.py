"""Projects: their names, folders and capture settings."""
