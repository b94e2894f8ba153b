"""What every page shares, whichever app serves it."""
