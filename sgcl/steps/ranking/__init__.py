"""From a guide or another criterion to subsets, from easy to hard."""
