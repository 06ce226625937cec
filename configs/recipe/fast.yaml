# @package _global_
# Whatever learns fastest. Its values are the settings' own defaults.
recipe: fast
