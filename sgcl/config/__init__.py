"""An experiment's settings. Model steps import the sections too, so they run on Python 3.10."""
