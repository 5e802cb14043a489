"""Tables of what a study has collected, and the files made from them."""
