"""From a source to the rows of an audit, with every row accounted for."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from auditor.core.column_options import SampleOptions
from auditor.core.errors import InputError
from auditor.core.factor import MAX_GROUPS, UNKNOWN, Factor, intersect
from auditor.core.record import InputRecord
from auditor.core.rows import LoadedInput, Rows, Segment
from auditor.io.sources import Source
from auditor.prepare.left_out import rows_left_out
from auditor.prepare.opening import open_input
from auditor.prepare.reading import InputRows, read_rows
from auditor.prepare.roles import ChosenRoles
from auditor.stats.arrays import Ints, code_type
from auditor.stats.draws import repeated_persons

BLANK_SEGMENT = "(blank)"
_IN_THE_RECORD = ("prediction", "label", "groups", "weight", "id", "split")


@dataclass(frozen=True)
class WholeInput:
    """Every row that was read, with those that cannot be audited."""

    read: InputRows
    name: str  # what messages call it
    provenance: Mapping[str, Any]  # the record's fields that say where the rows came from

    def load(self) -> LoadedInput:
        """The usable rows, and the record of all of them."""
        every, roles, notes = self.read.rows, self.read.roles, list(self.read.notes)
        rows = _usable(every, roles, self.name)
        attributes = _comparable(rows, every, roles, notes)
        audited = [factor.columns[0] for factor in attributes]
        rows_used = rows.count()
        rows_without_label = 0 if rows.labels is None else rows.count_where(np.isnan(rows.labels))
        if rows_without_label == rows_used:
            label = roles.column("label")
            notes.append(f"The label {label!r} is blank throughout, so accuracy is not measured.")
            rows, roles = replace(rows, labels=None), roles.without("label")
        if rows.calibrates is not None and not rows.calibrates.any() and "split" in roles.inferred:
            rows, roles = replace(rows, calibrates=None), roles.without("split")  # in this segment
        if rows.calibrates is not None and (rows.calibrates.all() or not rows.calibrates.any()):
            raise InputError(
                f"{'Every' if rows.calibrates.any() else 'No'} row is marked 'train' or "
                f"'calibration' in {roles.column('split')!r}. --split needs such rows to fit the "
                "correction, and others to audit."
            )
        if rows.persons is not None and rows.counts is None:
            notes.append(people_note(roles, rows_used, rows.persons))
        record = InputRecord(
            **self.provenance,
            rows_read=every.count(),
            rows_used=rows_used,
            left_out=[] if len(rows) == len(every) else rows_left_out(every, audited, roles),
            rows_without_label=rows_without_label,
            prediction=roles.prediction,
            label=roles.column("label"),
            groups=[*audited, *(each.name for each in rows.memberships)],
            weight=roles.column("weight"),
            id=roles.column("id"),
            split=roles.column("split"),
            control=roles.column("control"),
            other_roles={
                setting: roles.columns(setting)
                for setting in roles.by_role
                if setting not in _IN_THE_RECORD
            },
            inferred=list(roles.inferred),
            unaudited_columns=[
                *(column for column in roles.columns("groups") if column not in audited),
                *self.read.roles.unused,
            ],
            notes=notes,
        )
        return LoadedInput(replace(rows, attributes=attributes), record)

    def segments(self) -> list[Segment]:
        """One for each combination of the --by columns' values."""
        rows = replace(self.read.rows, segments=())
        if not self.read.rows.segments:
            raise InputError("--by needs a column.")
        crossed = intersect([_with_blank_group(each) for each in self.read.rows.segments])

        def load(chosen: Ints, values: dict[str, str]) -> LoadedInput:
            read = self.read._replace(rows=_renumbered(rows.take(chosen)))
            provenance = {**self.provenance, "segment": values}
            return replace(self, read=read, provenance=provenance).load()

        segments = []
        for parts, (chosen, _) in zip(crossed.groups, crossed.members(), strict=True):
            values = dict(zip(crossed.columns, parts, strict=True))
            if len(chosen) and (rows.excluded is None or not rows.excluded[chosen].all()):
                segments.append(Segment(values, rows.count(chosen), partial(load, chosen, values)))
        if not segments:
            raise InputError(f"No row of {self.name} meets --where.")
        if len(segments) > MAX_GROUPS:
            raise InputError(
                f"--by gives {len(segments):,} segments, and the limit is {MAX_GROUPS:,}."
            )
        return segments


def read_input(
    source: Source, options: SampleOptions, known_groups: Collection[str] = ()
) -> WholeInput:
    """Read, clean and validate. `known_groups` are the names in a saved correction."""
    opened = open_input(source, options, known_groups=known_groups)
    opened.source.start_hashing()
    return WholeInput(read_rows(opened), opened.source.name, opened.source.provenance())


def _renumbered(rows: Rows) -> Rows:
    """After some were dropped, which may leave nobody with several."""
    return rows if rows.persons is None else replace(rows, persons=repeated_persons(rows.keys))


def _with_blank_group(factor: Factor) -> Factor:
    if BLANK_SEGMENT not in factor.names:
        factor = replace(factor, groups=(*factor.groups, (BLANK_SEGMENT,)))
    codes = factor.codes.astype(code_type(len(factor.groups)))
    codes[codes == UNKNOWN] = factor.names.index(BLANK_SEGMENT)
    return replace(factor, codes=codes)


def people_note(roles: ChosenRoles, rows: int, persons: Ints) -> str:
    people = int(persons.max()) + 1
    who = "1 person" if people == 1 else f"{people:,} people"
    return f"By {roles.column('id')!r}, the {rows:,} rows belong to {who}."


def _usable(every: Rows, roles: ChosenRoles, name: str) -> Rows:
    usable = every.usable()
    if every.excluded is not None and every.excluded.all():
        raise InputError(f"No row of {name} meets --where.")
    if not usable.any():
        amounts = [roles.column(setting) for setting in ("weight", "count", "out_of")]
        positive = "".join(f" and a positive {column!r}" for column in amounts if column)
        raise InputError(f"No row of {name} has a value of {roles.prediction!r}{positive}.")
    rows = replace(every, excluded=None)
    if not usable.all():
        rows = _renumbered(rows.where(usable))
    return rows.without_empty_groups()


def _comparable(
    rows: Rows, every: Rows, roles: ChosenRoles, notes: list[str]
) -> tuple[Factor, ...]:
    """The attributes that have groups to compare. Only those found by name may be skipped."""
    kept = tuple(factor for factor in rows.attributes if len(factor.groups) > 1)
    for factor, before in zip(rows.attributes, every.attributes, strict=True):
        if len(factor.groups) > 1:
            continue
        column = factor.columns[0]
        holds = f"only one group, {factor.names[0]!r}," if factor.groups else "no group"
        problem = f"The column {column!r} has {holds} in the rows that can be audited"
        stored = f"The column {column!r} has fewer than two groups in the rows that can be audited."
        wanted = slice(None) if every.excluded is None else ~every.excluded
        # To skip this attribute would hide that a whole group went without predictions.
        if len(np.setdiff1d(before.codes[wanted], [UNKNOWN])) > 1:
            reason = "The rows of its other groups all lack a prediction or a weight."
            raise InputError(f"{problem}. {reason}", without_cells=f"{stored} {reason}")
        if not kept or "groups" not in roles.inferred:
            advice = "An audit compares two or more; choose with --group."
            if (factor.codes == UNKNOWN).any():
                advice += " Words such as Unknown are no group, unless you give --missing ''."
            raise InputError(f"{problem}. {advice}", without_cells=stored)
        notes.append(f"{problem}, so it was skipped.")
    return kept
