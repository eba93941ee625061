from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ReadRequest(_message.Message):
    __slots__ = ("dir", "locator", "extra_json", "options_json", "readable")
    DIR_FIELD_NUMBER: _ClassVar[int]
    LOCATOR_FIELD_NUMBER: _ClassVar[int]
    EXTRA_JSON_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_JSON_FIELD_NUMBER: _ClassVar[int]
    READABLE_FIELD_NUMBER: _ClassVar[int]
    dir: bytes
    locator: str
    extra_json: bytes
    options_json: bytes
    readable: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, dir: _Optional[bytes] = ..., locator: _Optional[str] = ..., extra_json: _Optional[bytes] = ..., options_json: _Optional[bytes] = ..., readable: _Optional[_Iterable[bytes]] = ...) -> None: ...

class ReadResponse(_message.Message):
    __slots__ = ("context", "fault")
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    FAULT_FIELD_NUMBER: _ClassVar[int]
    context: Context
    fault: Fault
    def __init__(self, context: _Optional[_Union[Context, _Mapping]] = ..., fault: _Optional[_Union[Fault, _Mapping]] = ...) -> None: ...

class Fault(_message.Message):
    __slots__ = ("key", "message", "outside")
    KEY_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    OUTSIDE_FIELD_NUMBER: _ClassVar[int]
    key: str
    message: str
    outside: bytes
    def __init__(self, key: _Optional[str] = ..., message: _Optional[str] = ..., outside: _Optional[bytes] = ...) -> None: ...

class Context(_message.Message):
    __slots__ = ("parse_error", "metrics", "dimensions", "models", "nodes", "edges", "diagnostics", "source_introspectable", "raw_docs_readable", "queries", "dashboards", "declined")
    PARSE_ERROR_FIELD_NUMBER: _ClassVar[int]
    METRICS_FIELD_NUMBER: _ClassVar[int]
    DIMENSIONS_FIELD_NUMBER: _ClassVar[int]
    MODELS_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    DIAGNOSTICS_FIELD_NUMBER: _ClassVar[int]
    SOURCE_INTROSPECTABLE_FIELD_NUMBER: _ClassVar[int]
    RAW_DOCS_READABLE_FIELD_NUMBER: _ClassVar[int]
    QUERIES_FIELD_NUMBER: _ClassVar[int]
    DASHBOARDS_FIELD_NUMBER: _ClassVar[int]
    DECLINED_FIELD_NUMBER: _ClassVar[int]
    parse_error: str
    metrics: _containers.RepeatedCompositeFieldContainer[Metric]
    dimensions: _containers.RepeatedCompositeFieldContainer[Dimension]
    models: _containers.RepeatedCompositeFieldContainer[Model]
    nodes: _containers.RepeatedCompositeFieldContainer[Node]
    edges: _containers.RepeatedCompositeFieldContainer[Edge]
    diagnostics: _containers.RepeatedScalarFieldContainer[str]
    source_introspectable: bool
    raw_docs_readable: bool
    queries: int
    dashboards: int
    declined: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, parse_error: _Optional[str] = ..., metrics: _Optional[_Iterable[_Union[Metric, _Mapping]]] = ..., dimensions: _Optional[_Iterable[_Union[Dimension, _Mapping]]] = ..., models: _Optional[_Iterable[_Union[Model, _Mapping]]] = ..., nodes: _Optional[_Iterable[_Union[Node, _Mapping]]] = ..., edges: _Optional[_Iterable[_Union[Edge, _Mapping]]] = ..., diagnostics: _Optional[_Iterable[str]] = ..., source_introspectable: bool = ..., raw_docs_readable: bool = ..., queries: _Optional[int] = ..., dashboards: _Optional[int] = ..., declined: _Optional[_Iterable[str]] = ...) -> None: ...

class Metric(_message.Message):
    __slots__ = ("name", "owner", "declared", "additivity")
    NAME_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    DECLARED_FIELD_NUMBER: _ClassVar[int]
    ADDITIVITY_FIELD_NUMBER: _ClassVar[int]
    name: str
    owner: str
    declared: bool
    additivity: str
    def __init__(self, name: _Optional[str] = ..., owner: _Optional[str] = ..., declared: bool = ..., additivity: _Optional[str] = ...) -> None: ...

class Dimension(_message.Message):
    __slots__ = ("name", "owner", "temporal")
    NAME_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    TEMPORAL_FIELD_NUMBER: _ClassVar[int]
    name: str
    owner: str
    temporal: bool
    def __init__(self, name: _Optional[str] = ..., owner: _Optional[str] = ..., temporal: bool = ...) -> None: ...

class Model(_message.Message):
    __slots__ = ("name", "has_timestamp", "columns")
    NAME_FIELD_NUMBER: _ClassVar[int]
    HAS_TIMESTAMP_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    name: str
    has_timestamp: bool
    columns: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., has_timestamp: bool = ..., columns: _Optional[_Iterable[str]] = ...) -> None: ...

class Node(_message.Message):
    __slots__ = ("id", "kind")
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    id: str
    kind: str
    def __init__(self, id: _Optional[str] = ..., kind: _Optional[str] = ...) -> None: ...

class Edge(_message.Message):
    __slots__ = ("to",)
    FROM_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    to: str
    def __init__(self, to: _Optional[str] = ..., **kwargs) -> None: ...
