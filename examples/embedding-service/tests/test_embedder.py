import numpy
from embedder import embed


def test_like_sentences_lie_closer_than_unlike_ones():
    cat = embed("A cat sleeps on the sofa.")
    kitten = embed("A kitten naps on the couch.")
    taxes = embed("The tax return is due in April.")
    assert numpy.dot(cat, kitten) > 0.5 > numpy.dot(cat, taxes)
