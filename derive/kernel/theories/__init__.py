"""The rules of each subject, with their side conditions."""
