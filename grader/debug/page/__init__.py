"""The debugger's findings as one self-contained HTML page."""
