"""Acquisition functions for active learning. A higher score means a more informative query.

References
----------
Sunita Sarawagi, *Classifying with limited training data: Active and semi-supervised learning*,
slides.

Yi Zhang, *Multi-Task Active Learning with Output Constraints*, AAAI 2010.
"""
