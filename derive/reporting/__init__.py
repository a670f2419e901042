"""Reports of check results: text, JSON, HTML and GitHub annotations."""
