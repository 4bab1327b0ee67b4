from ._sum import total


def mean(numbers: list[float]) -> float:
    return total(numbers) / len(numbers)
