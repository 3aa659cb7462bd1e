"""The failures that end a command, as opposed to those of a submission, which are verdicts."""


class UserError(Exception):
    """A wrong call, a bad input file or a machine that cannot confine student code. Exit status 2."""


class GraderError(Exception):
    """The grader itself failed. Exit status 1, and never a student's zero."""
