"""How a result was made, recorded so that it can be made again from other rows."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, Self, TypeVar

from graphclust.model.graph import as_graph, is_graph
from graphclust.model.immutable import Immutable

Arguments = ParamSpec("Arguments")
Made = TypeVar("Made", bound="Recorded")


@dataclass(frozen=True, eq=False, repr=False)
class Call(Immutable):
    """The call that made a result: ``method(input, **options)``.

    Attributes
    ----------
    method : function or estimator class
        For a class, the call was ``method(**options).fit(input)``.
    options : mapping
        The arguments as they were passed. Choices made from the data are in ``params``.
    input : Graph, Dendrogram, Clustering or None
        The first argument. None stands for rows of data, which the result's graph keeps as its
        ``source``. A tree or an earlier result has a call of its own, so steps form a chain.
    """

    method: Callable[..., Any]
    options: Mapping[str, Any]
    input: Any = None

    def __post_init__(self) -> None:
        given = self.input
        if not isinstance(given, Recorded):
            given = as_graph(given) if is_graph(given) else None
        # `about` changes no label, and the result holds its own copy of it.
        options = {name: value for name, value in self.options.items() if name != "about"}
        self._set(options=options, input=given)

    def __reduce_ex__(self, protocol: Any) -> Any:
        # A user's function may not exist where the pickle is loaded. The result must load anyway.
        is_ours = self.method.__module__.partition(".")[0] == "graphclust"
        return super().__reduce_ex__(protocol) if is_ours else (type(None), ())

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r:.40}" for name, value in self.options.items())
        return f"{self.method.__name__}({'X' if self.input is None else self.input}{options})"


class Recorded(Immutable):
    """Base of the results that know the `Call` that made them."""

    call: Call | None = None

    def with_call(self, call: Call | None) -> Self:
        """Return the same result, recorded as made by ``call``."""
        return self._copy(call=call)


def records_call(function: Callable[Arguments, Made]) -> Callable[Arguments, Made]:
    """Make a function, whose first parameter is its input, set the ``call`` of its result."""
    signature = inspect.signature(function)

    @wraps(function)
    def recorded(*args: Any, **kwargs: Any) -> Made:
        try:
            bound = signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{function.__name__}() {error}") from None
        first = next(iter(signature.parameters))
        if is_graph(bound.arguments.get(first)):  # converted once, for the call and its record
            bound.arguments[first] = as_graph(bound.arguments[first])
        result = function(*bound.args, **bound.kwargs)
        options = dict(bound.arguments)
        for name, parameter in signature.parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                options |= options.pop(name, {})
        given = options.pop(first, None)
        return result.with_call(Call(recorded, options, given))

    return recorded
