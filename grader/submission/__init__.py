"""From the files that a student sent to a program that a worker can load."""
