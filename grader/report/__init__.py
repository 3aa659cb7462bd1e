"""A finished Report as Gradescope's JSON, as plain text and in the terminal."""

# Here, because it must be at hand even when no library can be imported.
GRADER_FAILED = (
    "The grader failed. This is not your fault, and this result is not your grade. "
    "Please tell the course staff."
)
