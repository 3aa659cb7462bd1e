"""`python -m grader`."""

import os
import sys

if __name__ == "__main__":
    # Python searches the current folder first, where a user's own reference.py or numpy.py would shadow ours.
    home = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    if sys.path[0] != home and sys.path[0] == os.getcwd():
        del sys.path[0]

    from grader.cli import main

    main()
