"""The program that draws the examples' pictures. It is not installed; `python -m drawings` runs it.

Nothing here is a bitmap: a subject is a function of coordinates, so a magnifier just draws it again, closer.
"""
