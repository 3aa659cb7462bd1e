"""A finished Report as Gradescope's JSON, as plain text and in the terminal."""
