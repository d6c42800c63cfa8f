"""What the commands put out: files, and their progress."""
