"""The object that ``oarf.load`` returns, and the functions that need no shop."""
