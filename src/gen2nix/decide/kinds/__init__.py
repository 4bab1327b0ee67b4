"""Each module finds one kind of need. The table in ../needs.py lists them."""
