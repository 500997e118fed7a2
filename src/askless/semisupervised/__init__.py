"""Semi-supervised scikit-learn classifiers.

References
----------
Sunita Sarawagi, *Classifying with limited training data: Active and semi-supervised learning*,
slides 27 to 30.
"""

from askless.semisupervised.cotraining import CoTraining
from askless.semisupervised.em import NaiveBayesEM
from askless.semisupervised.mincut import MinCut

__all__ = ["CoTraining", "MinCut", "NaiveBayesEM"]
