"""Tables of samples, as NumPy arrays."""

from __future__ import annotations

import difflib
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hooke.v1 import samples_pb2

if TYPE_CHECKING:
    import pandas

Array: TypeAlias = NDArray[np.float64]

_INDEX = re.compile(r"\[-?\d+\]")


class Header:
    """The names of a table's columns."""

    def __init__(self, names: Sequence[str]):
        self.names = tuple(names)
        self._picked: dict[str, NDArray[np.intp]] = {}

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    def find(self, key: str | list[str]) -> int | NDArray[np.intp]:
        """The number of a column, or those of an array, a pattern or a list, in its shape."""
        if isinstance(key, list):
            return np.array([self.find(name) for name in key], dtype=np.intp)
        if not isinstance(key, str):
            raise TypeError(f"expected the name of a column, not {key!r}; rows come from .row()")
        if key in self.numbers:
            return self.numbers[key]
        if key not in self._picked:
            self._picked[key] = self._match(key)
        return self._picked[key]

    def _match(self, key: str) -> NDArray[np.intp]:
        if "*" in key:
            pattern = re.compile(".*".join(map(re.escape, key.split("*"))))
            found = [name for name in self.names if pattern.fullmatch(name)]
        else:
            found = [name for name in self.names if _INDEX.sub("", name) == key]
        if not found:
            known = list(dict.fromkeys(_INDEX.sub("", name) for name in self.names))
            near = difflib.get_close_matches(key, known, 1)
            advice = f"did you mean `{near[0]}`?" if near else f"there are {_some(known)}"
            raise KeyError(f"no column `{key}`; {advice}")
        numbers = np.array([self.numbers[name] for name in found], dtype=np.intp)
        if len({_INDEX.sub("[]", name) for name in found}) > 1:
            return numbers
        levels = [len(set(level)) for level in zip(*map(_INDEX.findall, found), strict=True)]
        # An index that the key spells out is no dimension.
        spelled = re.findall(r"\[[^\]]*\]", key)
        if len(spelled) == len(levels):
            levels = [size for size, text in zip(levels, spelled, strict=True) if "*" in text]
        return numbers.reshape(levels) if levels and math.prod(levels) == len(found) else numbers


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")


class Sample(Mapping[str, Any]):
    """One row. A column's name gives a float, and an array's name or a pattern gives an array."""

    def __init__(self, header: Header, array: Array):
        self._header = header
        self.array = array

    @property
    def t(self) -> float:
        return float(self["t"])

    def __getitem__(self, key: str | list[str]) -> Any:
        found = self._header.find(key)
        return float(self.array[found]) if isinstance(found, int) else self.array[found]

    def __iter__(self) -> Iterator[str]:
        return iter(self._header.names)

    def __len__(self) -> int:
        return len(self._header.names)

    def __repr__(self) -> str:
        shown = [f"{name}={value:.7g}" for name, value in zip(self, self.array, strict=True)]
        return f"<hooke.Sample {_some(shown)}>"


class Samples:
    """A table, whose `array` has a row for each sample and a column for each of `columns`.

    `samples["x"]` is a column. The name of an array, as in `samples["u"]` or `samples["hair.x"]`,
    adds a dimension for each index, and so does a pattern such as `samples["hair[*][0].x"]`.
    After a run, `stats` holds the fields of hooke.v1.RunStats, and after a checked run `check`
    holds those of hooke.v1.RunCheck.
    """

    def __init__(self, header: Header, array: Array):
        self._header = header
        self.array = array
        self.stats: dict[str, Any] = {}
        self.check: dict[str, Any] | None = None
        self.warnings: list[str] = []

    @property
    def columns(self) -> tuple[str, ...]:
        return self._header.names

    @property
    def t(self) -> Array:
        return self["t"]

    @property
    def last(self) -> Sample:
        return self.row(-1)

    def row(self, number: int) -> Sample:
        return Sample(self._header, self.array[number])

    def to_pandas(self) -> pandas.DataFrame:
        """A copy, with the same columns."""
        import pandas

        return pandas.DataFrame(self.array, columns=list(self.columns), copy=True)

    def __getitem__(self, key: str | list[str]) -> Array:
        return self.array[:, self._header.find(key)]

    def __contains__(self, column: object) -> bool:
        return column in self._header.numbers

    def __iter__(self) -> Iterator[Sample]:
        return map(self.row, range(len(self)))

    def __len__(self) -> int:
        return len(self.array)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.array, dtype) if copy else np.asarray(self.array, dtype)

    def __repr__(self) -> str:
        return f"<hooke.{type(self).__name__}: {len(self)} rows of {_some(self.columns)}>"


class Sweep(Samples):
    """A row for each member of a grid: its value on each axis, and then its last sample.

    `sweep["x"]` has the grid's `shape`. `failures` maps the rows that are NaN to the cause.
    """

    def __init__(self, table: Samples, shape: tuple[int, ...], failures: dict[int, str]):
        super().__init__(table._header, table.array)
        self.warnings = table.warnings
        self.shape = shape
        self.failures = failures

    def __getitem__(self, key: str | list[str]) -> Array:
        values = super().__getitem__(key)
        return values.reshape(self.shape + values.shape[1:])


class Assembler:
    """Joins a stream of chunks into rows."""

    def __init__(self) -> None:
        self._names: list[str] = []
        self._header = Header(())
        self._bytes = bytearray()

    def add(self, chunk: samples_pb2.SampleChunk) -> None:
        """Leaves `chunk` with nothing but its values."""
        self._names.extend(chunk.columns)
        if count := len(chunk.values):
            # Packed doubles are an array already, and reading them one by one is far slower.
            chunk.ClearField("columns")
            chunk.ClearField("column_count")
            chunk.DiscardUnknownFields()
            self._bytes += memoryview(chunk.SerializeToString())[-8 * count :]

    def take(self) -> Samples:
        """Removes the rows that are complete."""
        width = len(self._names)
        if width != len(self._header.names):
            self._header = Header(self._names)
        rows = len(self._bytes) // (8 * width) if width else 0
        if rows == 0:
            return Samples(self._header, np.empty((0, width)))
        whole, self._bytes = self._bytes, self._bytes[8 * rows * width :]
        return Samples(self._header, np.frombuffer(whole, "<f8", rows * width).reshape(rows, width))
