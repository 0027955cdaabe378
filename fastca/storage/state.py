"""A model's state as JSON beside plain arrays, and back. Reading it runs no stored code.

None, booleans, numbers, strings and lists stand for themselves. Any other value is an object
with one key, which names its kind: {"tuple": [1, "a"]}.
"""

import datetime
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePath
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from array_api_compat import is_array_api_obj

from fastca.base.arrays import to_host

_PLAIN = {type(None), bool, int, float, str}
_COLLECTIONS = {"tuple": tuple, "set": set, "frozenset": frozenset}
_BIT_GENERATORS = {
    name: getattr(np.random, name) for name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")
}

# Each kind's type, the plain arguments that describe a value, and what rebuilds it from them.
Kind = tuple[Any, Callable[[Any], list[Any]], Callable[..., Any]]


def _zoned(moment: Any, zone: str | None) -> Any:
    return moment.astimezone(ZoneInfo(zone)) if zone else moment


def _zone(moment: Any) -> str | None:
    return getattr(moment.tzinfo, "key", None)


def _random_state(state: tuple[Any, ...]) -> np.random.RandomState:
    generator = np.random.RandomState()
    generator.set_state(state)
    return generator


def _generator(state: dict[str, Any]) -> np.random.Generator:
    bits = _BIT_GENERATORS[state["bit_generator"]]()
    bits.state = state
    return np.random.Generator(bits)


_STANDARD_KINDS: dict[str, Kind] = {
    "bytes": (bytes, lambda x: [x.hex()], bytes.fromhex),
    "date": (datetime.date, lambda x: [x.isoformat()], datetime.date.fromisoformat),
    "datetime": (
        datetime.datetime,
        lambda x: [x.isoformat(), _zone(x)],
        lambda text, zone: _zoned(datetime.datetime.fromisoformat(text), zone),
    ),
    "time": (datetime.time, lambda x: [x.isoformat()], datetime.time.fromisoformat),
    "timedelta": (
        datetime.timedelta,
        lambda x: [x.days, x.seconds, x.microseconds],
        datetime.timedelta,
    ),
    "decimal": (Decimal, lambda x: [str(x)], Decimal),
    "fraction": (Fraction, lambda x: [x.numerator, x.denominator], Fraction),
    "range": (range, lambda x: [x.start, x.stop, x.step], range),
    "path": (PurePath, lambda x: [str(x)], Path),
    "generator": (np.random.Generator, lambda x: [x.bit_generator.state], _generator),
    "random_state": (np.random.RandomState, lambda x: [x.get_state()], _random_state),
}


def _library_kinds() -> dict[str, Kind]:
    from fastca.storage.library_types import KINDS

    return KINDS


class Encoder:
    """Turn values into JSON data, handing each array to `store`, which returns its name."""

    def __init__(self, store: Callable[[np.ndarray], str]) -> None:
        self._store = store
        self._arrays: dict[int, tuple[Any, Any]] = {}

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if kind is list:
            return self._items(value)
        if kind in _COLLECTIONS.values():
            return {kind.__name__: self._items(value)}
        if isinstance(value, Mapping):
            return {"dict": [self._items(value), self._items(value.values())]}
        if isinstance(value, np.str_):
            return str(value)
        if isinstance(value, np.generic):
            return {"scalar": [value.dtype.str, value.tobytes().hex()]}
        if is_array_api_obj(value):
            return self._array(value)
        if kind.__module__.startswith("fastca."):
            return {"object": [kind.__name__, self._attributes(value)]}
        return self._described(value)

    def _items(self, values: Any) -> list[Any]:
        if set(map(type, values)) <= _PLAIN:
            return list(values)
        return [self.encode(value) for value in values]

    def _array(self, value: Any) -> Any:
        if id(value) not in self._arrays:
            array = to_host(value)
            if array.dtype.hasobject:
                node: Any = {"objects": [array.shape, self._items(array.ravel().tolist())]}
            else:
                node = {"array": [self._store(array)]}
            self._arrays[id(value)] = value, node  # Held, so that no other array takes its id.
        return self._arrays[id(value)][1]

    def _attributes(self, value: Any) -> dict[str, Any]:
        state = {}
        for name, attribute in (value.__getstate__() or {}).items():
            if name == "_sklearn_version":
                continue
            try:
                state[name] = self.encode(attribute)
            except TypeError as error:
                raise ValueError(
                    f"{type(value).__name__}.{name} cannot be saved: {error}"
                ) from None
        return state

    def _described(self, value: Any) -> Any:
        # Last to first, since a subclass (pandas' Timestamp of datetime) is listed after its base.
        for name, (kind, describe, _) in reversed((_STANDARD_KINDS | _library_kinds()).items()):
            if isinstance(value, kind):
                return {name: self._items(describe(value))}
        raise TypeError(f"a saved model holds only data, and no {type(value).__name__}.")


class Decoder:
    """Rebuild values, given what fetches an array and what finds an allowed class by name."""

    def __init__(self, fetch: Callable[[str], np.ndarray], find: Callable[[str], type]) -> None:
        self._fetch, self._find = fetch, find

    def decode(self, node: Any) -> Any:
        if isinstance(node, list):
            return node if set(map(type, node)) <= _PLAIN else [self.decode(item) for item in node]
        if not isinstance(node, dict):
            return node
        ((kind, content),) = node.items()
        if kind == "object":
            return self._object(*content)
        parts = self.decode(content)
        if kind in _COLLECTIONS:
            return _COLLECTIONS[kind](parts)
        if kind == "dict":
            return dict(zip(*parts, strict=True))
        if kind == "scalar":
            return np.frombuffer(bytes.fromhex(parts[1]), parts[0])[0]
        if kind == "array":
            return self._fetch(*parts)
        if kind == "objects":
            return np.fromiter(parts[1], object, len(parts[1])).reshape(parts[0])
        return (_STANDARD_KINDS.get(kind) or _library_kinds()[kind])[2](*parts)

    def _object(self, name: str, attributes: dict[str, Any]) -> Any:
        kind = self._find(name)
        # An estimator starts from its defaults, which fill in parameters newer than the file.
        value = kind() if hasattr(kind, "get_params") else object.__new__(kind)
        vars(value).update({key: self.decode(node) for key, node in attributes.items()})
        return value
