"""From text to terms, dates and passages."""
