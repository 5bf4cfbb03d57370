"""Small summarizers of the kinds that Rush 2015 compares with. Word lists stand in for a parser."""
