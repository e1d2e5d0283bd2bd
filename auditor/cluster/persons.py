"""Counting the people, and checking a guessed id, without any worker holding all the ids."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from auditor.cluster.census import Census
from auditor.cluster.connection import Cluster
from auditor.cluster.parts import Part, rows_of_part
from auditor.prepare.coding import Coding
from auditor.prepare.guesses import PersonCounts, count_persons, lifelong_codes
from auditor.prepare.persons import NO_ID
from auditor.stats.arrays import Ints, Keys
from auditor.stats.draws import repeated_persons

_BUCKET_KEYS = 8_000_000


class _Share(NamedTuple):
    """The usable rows of one part whose keys belong to one bucket."""

    keys: Keys
    lifelong: list[Ints]


def count_persons_of(cluster: Cluster, census: Census) -> PersonCounts:
    """Of the usable rows that have an id. Equal keys meet in one bucket."""
    buckets = census.rows // _BUCKET_KEYS + 1
    divided = [
        cluster.task(partial(_shares, buckets, census.coding, part)) for part in census.parts
    ]
    counts = [
        cluster.task(_counts, [cluster.task(itemgetter(bucket), own) for own in divided])
        for bucket in range(buckets)
    ]
    return PersonCounts(*map(sum, zip(*cluster.results(counts), strict=True)))


def _shares(buckets: int, coding: Coding, part: Part) -> list[_Share]:
    rows = rows_of_part(coding, part)
    assert rows.keys is not None
    chosen = np.flatnonzero(rows.usable() & (rows.keys != NO_ID))
    bucket = (rows.keys[chosen] % np.uint64(buckets)).astype(np.uint16)
    order = np.argsort(bucket, kind="stable")
    edges = bucket[order].searchsorted(np.arange(buckets + 1))
    members = [chosen[order[start:stop]] for start, stop in pairwise(edges)]
    lifelong = lifelong_codes(rows.attributes)
    return [_Share(rows.keys[own], [codes[own] for codes in lifelong]) for own in members]


def _counts(shares: Sequence[_Share]) -> PersonCounts:
    keys = np.concatenate([share.keys for share in shares])
    persons = repeated_persons(keys) if len(keys) else None
    if persons is None:
        return PersonCounts(len(keys), len(keys), 0)
    lifelong = zip(*(share.lifelong for share in shares), strict=True)
    return count_persons(persons, [np.concatenate(codes) for codes in lifelong])
