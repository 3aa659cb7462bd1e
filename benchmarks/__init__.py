"""Times the grader beside its peers. Run `make benchmark`."""
