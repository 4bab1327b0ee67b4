import sys

import fastsum


def main() -> None:
    print(fastsum.mean([float(word) for word in sys.argv[1:]]))
