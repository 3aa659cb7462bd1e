"""Cases, comparison, diagnosis and scoring: everything that is decided outside the student's process."""
