"""report.html: the class on one page that needs no network."""
