"""All that sgcl knows of what its earlier releases stored.

`stored` completes single files as they are read, and any layer may use it. `folders` migrates a results folder.
"""
