"""The fewest rows to add.

A small model of group totals gives a lower bound. Rows are then built one axis at a time, which usually meets that
bound and so proves it. Where it does not, a model with a variable for each combination of groups settles the matter.
"""
