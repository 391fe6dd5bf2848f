"""Pairing today's cases with the base's rows, through new ids and renamed, added or removed columns."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any, Generic, Protocol, TypeVar

from promptjury.common.values import digest, same
from promptjury.model.suite import Case


class Row(Protocol):
    """A case, or the result of one."""

    @property
    def id(self) -> str: ...

    @property
    def digest(self) -> str: ...

    @property
    def variables(self) -> dict[str, Any]: ...


OldRow = TypeVar("OldRow", bound=Row)


class RowPairs(Generic[OldRow]):
    def __init__(self, old_rows: Sequence[OldRow], cases: Sequence[Case], ignored: Collection[str] = ()) -> None:
        """`ignored` names the fields that say nothing about which case a row is, such as a stored output."""
        self.pairs: list[tuple[OldRow, Case]] = []
        self.removed = list(old_rows)
        self.added = list(cases)
        self._ignored = ignored

        self._pair_by(lambda row: (row.id, row.digest))
        self._pair_by(lambda row: row.digest)
        self._pair_by(lambda row: row.id)
        if self.removed and self.added:
            # An id that is made from a row's content changes with the columns.
            self._pair_by(self._values)
            shared = (_columns(self.removed) & _columns(self.added)).difference(ignored)
            self._pair_by(lambda row: _projection(row, shared), only_unique=True)
        self.renamed_fields = self._find_renamed_fields()
        """The new name of each field that was renamed, by its old name."""

    def edited_fields(self, old: Row, case: Case) -> set[str]:
        """The old names of the fields whose value was changed."""
        if old.digest == case.digest:
            return set()
        edited = set()
        variables = case.variables
        for name, value in old.variables.items():
            new_name = name if name in variables else self.renamed_fields.get(name, name)
            if name not in self._ignored and not same(variables.get(new_name, value), value):
                edited.add(name)
        return edited

    def gained_fields(self, old: Row, case: Case) -> set[str]:
        """The fields that the row did not have under any name."""
        return case.variables.keys() - old.variables.keys() - {*self.renamed_fields.values(), *self._ignored}

    def _pair_by(self, key: Callable[[Row], Any], only_unique: bool = False) -> None:
        waiting: dict[Any, list[OldRow]] = defaultdict(list)
        for row in reversed(self.removed):
            waiting[key(row)].append(row)
        waiting.pop(None, None)
        case_keys = [key(case) for case in self.added]
        repeats = Counter(case_keys)
        paired = set()
        unpaired = []
        for case, case_key in zip(self.added, case_keys, strict=True):
            candidates = waiting.get(case_key, [])
            is_ambiguous = only_unique and (len(candidates) > 1 or repeats[case_key] > 1)
            if candidates and not is_ambiguous:
                row = candidates.pop()
                paired.add(row.id)
                self.pairs.append((row, case))
            else:
                unpaired.append(case)
        self.added = unpaired
        self.removed = [row for row in self.removed if row.id not in paired]

    def _values(self, row: Row) -> str | None:
        values = sorted(digest(value) for name, value in row.variables.items() if name not in self._ignored)
        return digest(values) if values else None

    def _find_renamed_fields(self) -> dict[str, str]:
        """A field was renamed if most of the rows that lost it gained another field with its value."""
        losses: Counter[str] = Counter()
        matches: Counter[tuple[str, str]] = Counter()
        for row, case in self.pairs:
            if row.digest == case.digest:
                continue
            before = row.variables
            after = case.variables
            for lost in before.keys() - after.keys():
                losses[lost] += 1
                for gained in after.keys() - before.keys():
                    if same(before[lost], after[gained]):
                        matches[lost, gained] += 1
        renamed: dict[str, str] = {}
        for (lost, gained), number in sorted(matches.items(), key=lambda match: (-match[1], match[0])):
            if 2 * number > losses[lost]:
                renamed.setdefault(lost, gained)
        return renamed


def _columns(rows: Sequence[Row]) -> set[str]:
    return {name for row in rows for name in row.variables}


def _projection(row: Row, columns: Collection[str]) -> str | None:
    values = {name: value for name, value in row.variables.items() if name in columns}
    return digest(values) if values else None
