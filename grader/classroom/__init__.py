"""A whole class: a download in, grades and gradebooks out."""
