"""`report.html`: one page that needs no network, and links to the recordings where they lie."""
