#import "../style.typ": *
#show: sample.with(header: [Searching and sorting], number: 41)

#show raw.where(block: true): set block(width: 100%, fill: luma(244), inset: 10pt)
#set raw(theme: none)

= Binary Search

A sorted list can be searched without reading most of it. The function below compares the target with the middle
item and discards the half that cannot contain it. It returns the position of the first item that is not smaller
than the target.

```python
def lower_bound(items, target):
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) // 2
        if items[middle] < target:
            low = middle + 1
        else:
            high = middle
    return low
```

Each pass halves the range, so a list of one million items needs at most twenty comparisons. Mistakes usually hide
at the ends of the list, and the tests should cover both of them as well as the empty case.

```python
def test_lower_bound():
    primes = [2, 3, 5, 7, 11, 13]
    assert lower_bound(primes, 7) == 3
    assert lower_bound(primes, 1) == 0
    assert lower_bound(primes, 20) == 6
    assert lower_bound([], 4) == 0
```

The same position is where a new item must be inserted to keep the list in order.
