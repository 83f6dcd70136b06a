"""What a script would write, and where it would send the browser, found without running it."""
