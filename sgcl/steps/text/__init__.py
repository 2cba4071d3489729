"""From raw files to the binarized corpus."""
