"""What each system has used and cost, by UTC day, and the cap on that."""
