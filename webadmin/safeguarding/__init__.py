"""Help for a pupil at risk, and alerts for the safeguarding leads."""
