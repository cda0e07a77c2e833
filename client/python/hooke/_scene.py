"""Scenes. The command line's program reads them, so both accept and refuse the same."""

from __future__ import annotations

import json
import math
import os
import re
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypedDict, Union, Unpack

from numpy.typing import NDArray

from hooke._errors import Error, InputError, ServerError, printable, warn
from hooke._programs import Program, find_program
from hooke.pipe.v1 import scene_pipe_pb2
from hooke.v1 import results_pb2, scene_pb2

Source: TypeAlias = Union["Scene", str, os.PathLike[str], Mapping[str, Any]]
"""A scene, the path of its file, its YAML or JSON text, or the mapping that this spells."""

Setting: TypeAlias = float | str | Sequence[Any] | NDArray[Any]


class Overrides(TypedDict, total=False):
    """Changes to a scene, named like the command line's flags. A text is an expression."""

    set: Mapping[str, Setting]
    method: str
    dt: float | str
    rtol: float | str
    atol: float | str
    engine: str
    until: float | str
    every: float | str


_SECTIONS = dict.fromkeys(("method", "dt", "rtol", "atol", "engine"), "integrator") | {
    "until": "time",
    "every": "time",
}


class _Reader:
    """Speaks proto/hooke/pipe/v1/scene_pipe.proto to one `hooke`, from any thread."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._lock = threading.Lock()
        self._program: Program | None = None

    def ask(self, request: scene_pipe_pb2.Request) -> scene_pipe_pb2.Reply:
        data = request.SerializeToString()
        with self._lock:
            # It is put back only after a whole exchange, so an interrupted one is never resumed.
            program, self._program = self._program, None
            if program is None or not program.usable:
                program = Program(find_program("hooke"), "--scene-pipe")
            try:
                program.input.write(len(data).to_bytes(4, "little") + data)
                program.input.flush()
                prefix = program.output.read(4)
            except BrokenPipeError:
                prefix = b""
            length = int.from_bytes(prefix, "little")
            data = program.output.read(length)
            if len(prefix) < 4 or len(data) < length:
                raise ServerError(f"`hooke`, which reads scenes, {program.fate() or 'failed'}")
            self._program = program
        reply = scene_pipe_pb2.Reply()
        reply.ParseFromString(data)
        return reply


_reader = _Reader()
os.register_at_fork(after_in_child=_reader.forget)


def _plain(value: object, place: str) -> Any:
    """`value` in JSON's types."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"{place}: expected a finite number, not {value}")
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {str(key): _plain(item, f"{place}[{key!r}]") for key, item in value.items()}
    if isinstance(value, Sequence):
        return [_plain(item, f"{place}[{i}]") for i, item in enumerate(value)]
    raise InputError(f"{place}: a scene cannot hold a {type(value).__name__}")


def _expression(plain: object, place: str) -> str:
    if not isinstance(plain, str | int | float):
        raise InputError(f"{place}: expected a number or an expression, not {plain!r}")
    return str(int(plain) if isinstance(plain, bool) else plain)


def _value(plain: object, place: str) -> scene_pb2.Value:
    if isinstance(plain, list):
        return scene_pb2.Value(items=[_value(item, place) for item in plain])
    return scene_pb2.Value(expression=_expression(plain, place))


def _spelled(value: scene_pb2.Value) -> str:
    return f"[{', '.join(map(_spelled, value.items))}]" if value.items else value.expression


def _is_text(source: str) -> bool:
    return re.search(r"[\n{]|: | = |^$", source) is not None and not os.path.isfile(source)


def _request_for(source: str | os.PathLike[str] | Mapping[str, Any]) -> scene_pipe_pb2.Request:
    if isinstance(source, Mapping):
        # With a line for each entry, an error quotes the one at fault.
        text = json.dumps(_plain(source, "scene"), indent=1, ensure_ascii=False)
        return scene_pipe_pb2.Request(name="<dict>", text=text.encode(), folder=os.getcwdb())
    if isinstance(source, str) and _is_text(source):
        return scene_pipe_pb2.Request(name="<text>", text=source.encode(), folder=os.getcwdb())
    if not isinstance(source, str | os.PathLike):
        raise TypeError(f"a scene is a path, a text or a dict, not a {type(source).__name__}")
    path = Path(source).absolute()
    return scene_pipe_pb2.Request(
        name=os.fsencode(source).decode(errors="replace"),
        path=os.fsencode(path),
        folder=os.fsencode(path.parent),
    )


class Scene:
    """A scene that has been read, to use many times. `message` is its hooke.v1.Scene.

    Data files are relative to a scene's file, or else to the working directory. Raises InputError
    with the line and column of a fault.
    """

    def __init__(self, source: Source, **overrides: Unpack[Overrides]):
        self._request = scene_pipe_pb2.Request()
        self._request.CopyFrom(
            source._request if isinstance(source, Scene) else _request_for(source)
        )
        for key, value in overrides.items():
            self._override(key, value)
        reply = _reader.ask(self._request)
        if reply.error:
            raise InputError(reply.error.decode(errors="replace"))
        if reply.text:
            # What becomes of the file no longer matters.
            self._request.text = reply.text
            self._request.ClearField("path")
        self.message: scene_pb2.Scene = reply.scene
        if not isinstance(source, Scene):
            warn(warning.decode(errors="replace") for warning in reply.warnings)

    def __repr__(self) -> str:
        return f"<hooke.Scene {printable(self.message.name or self._request.name)}>"

    def _override(self, key: str, value: Any) -> None:
        if key != "set" and key not in _SECTIONS:
            known = ", ".join(Overrides.__annotations__)
            raise TypeError(
                f"unexpected keyword argument {key!r}; a scene takes {known}, "
                f"and a parameter goes in set={{{key!r}: ...}}"
            )
        if value is None:
            return
        if key != "set":
            text = _expression(_plain(value, key), key)
            self._request.fields.add(name=f"{_SECTIONS[key]}.{key}", value=text)
            return
        for name, setting in dict(value).items():
            place = f"set[{name!r}]"
            self._request.settings.add(name=name, value=_value(_plain(setting, place), place))

    def _ask(self, task: scene_pipe_pb2.Request) -> scene_pipe_pb2.Reply:
        task.MergeFrom(self._request)
        return _reader.ask(task)


def as_scene(source: Source, overrides: Overrides) -> Scene:
    return source if isinstance(source, Scene) and not overrides else Scene(source, **overrides)


def settings_of(scene: Scene) -> list[scene_pb2.Assignment]:
    """The overrides that `scene` was given, in order."""
    request = scene._request
    values = [scene_pb2.Assignment(name=s.name, value=_spelled(s.value)) for s in request.settings]
    return [*values, *request.fields]


def placed(error: Error, scenes: Sequence[Scene]) -> Error:
    """`error`, starting with FILE:LINE:COLUMN if a server found it in one of `scenes`."""
    if error.reason != "INVALID_SCENE" or not scenes:
        return error
    fault = scene_pipe_pb2.Fault(
        field=error.metadata.get("field", ""), cause=error.metadata.get("cause", "")
    )
    if "offset" in error.metadata:
        fault.offset = int(error.metadata["offset"])
    reply = scenes[int(error.metadata.get("scene", 0))]._ask(scene_pipe_pb2.Request(fault=fault))
    return InputError(reply.error.decode(errors="replace"), error.reason, error.metadata)


def save_with(scene: Scene, optimum: results_pb2.Optimum, path: str | os.PathLike[str]) -> None:
    save = scene_pipe_pb2.Save(path=os.fsencode(Path(path).absolute()), optimum=optimum)
    reply = scene._ask(scene_pipe_pb2.Request(save=save))
    if reply.error:
        raise (OSError if reply.write_failed else InputError)(reply.error.decode(errors="replace"))
    warn(
        f"`{name}` has a value for each experiment, so {os.fspath(path)} keeps its starting value"
        for name in dict.fromkeys(tuned.name for tuned in optimum.parameters if tuned.experiment)
    )
    if reply.layout_lost:
        warn([f"{os.fspath(path)} is written without the scene's comments and layout"])


def names(given: str | Iterable[str]) -> list[str]:
    """Lets one name stand for a list of one."""
    return [given] if isinstance(given, str) else list(given)
