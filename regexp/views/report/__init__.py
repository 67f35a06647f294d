"""report.html, and its figures as files."""
