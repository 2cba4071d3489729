"""What rules call: each module reads its options, calls a domain package and writes its files."""
