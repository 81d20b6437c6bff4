"""Tells the inputs of a call of an operator from its outputs, by the operator's schema."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload

from ._tensors import plain_parts, tensors_in

# These operators write nothing. A new tensor keeps whatever its memory held, with its taint.
_WRITE_NOTHING = {
    *("empty", "empty_like", "empty_permuted", "empty_strided", "new_empty", "new_empty_strided"),
    *("record_stream", "set_", "_local_scalar_dense"),
}

# These read only the shape and type of their argument `self`. If it is an output, they replace
# every element.
_IGNORE_SELF = {
    *("fill", "fill_", "zero", "zero_", "_foreach_zero_", "copy_"),
    *("full_like", "ones_like", "zeros_like", "new_full", "new_ones", "new_zeros"),
    *("rand_like", "randint_like", "randn_like"),
    *("bernoulli_", "cauchy_", "exponential_", "geometric_", "log_normal_", "normal_"),
    *("random_", "uniform_"),
}

# The batch normalisations write these arguments while training, which their schemas do not say.
_RUNNING_STATISTICS = ("running_mean", "running_var")


def _shares_storage(first: Tensor, second: Tensor) -> bool:
    return bool(first.untyped_storage()._cdata == second.untyped_storage()._cdata)


class Call:
    def __init__(self, operator: OpOverload, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        self.operator, self.args, self.kwargs = operator, args, kwargs
        self.name: str = operator._schema.name
        """The name for reports, such as "aten::add"."""
        self.base_name = self.name.removeprefix("aten::")
        self._parameters = operator._schema.arguments
        names = (parameter.name for parameter in self._parameters)
        self.arguments: dict[str, Any] = dict(zip(names, args, strict=False)) | kwargs
        """The arguments that were given, by name."""

    def run(self) -> Any:
        return self.operator(*self.args, **self.kwargs)

    def tensors(self) -> Iterator[Tensor]:
        return tensors_in(list(self.arguments.values()))

    def _read_and_written(self) -> tuple[list[Any], list[Any]]:
        """Returns the arguments whose elements may be read, and those that may be written."""
        read, written = [], []
        is_training = self.arguments.get("training", True)
        for parameter in self._parameters:
            name, value = parameter.name, self.arguments.get(parameter.name)
            if parameter.is_write or (name in _RUNNING_STATISTICS and is_training):
                written.append(value)
            if not parameter.is_out and not (name == "self" and self.base_name in _IGNORE_SELF):
                read.append(value)
        return read, written

    def groups(self, result: object) -> Iterator[tuple[list[Tensor], list[Tensor]]]:
        """Yields groups of plain outputs, each with the inputs that it was computed from."""
        if self.base_name in _WRITE_NOTHING or torch.Tag.inplace_view in self.operator.tags:
            return
        read, written = self._read_and_written()
        if not self.base_name.startswith("_foreach_"):
            yield self._group(read, written, result)
            return
        # Such an operator works on each index of its lists by itself.
        for index in range(len(self.args[0])):

            def pick(value: object, index: int = index) -> object:
                return value[index] if isinstance(value, list | tuple) else value

            yield self._group(list(map(pick, read)), list(map(pick, written)), pick(result))

    def _group(
        self, read: object, written: object, result: object
    ) -> tuple[list[Tensor], list[Tensor]]:
        inputs = list(plain_parts(tensors_in(read), self.name))
        outputs = list(plain_parts(tensors_in(written), self.name))
        # A result that shares its storage with an argument is a view, or is listed already.
        arguments = inputs + outputs
        outputs += [
            tensor
            for tensor in plain_parts(tensors_in(result), self.name)
            if not any(_shares_storage(tensor, argument) for argument in arguments)
        ]
        return outputs, inputs

    def revealed_inputs(self) -> list[Tensor]:
        """Returns the inputs that decide a Python value or a size which the operator returns."""
        tags = self.operator.tags
        if self.base_name in _WRITE_NOTHING or self.arguments.get("output_size") is not None:
            return []
        if (
            torch.Tag.data_dependent_output not in tags
            and torch.Tag.dynamic_output_shape not in tags
        ):
            return []
        deciding = list(self.tensors())
        if self.base_name in ("index", "masked_select"):
            selectors = tensors_in(self.args[1])
            deciding = [each for each in selectors if each.dtype in (torch.bool, torch.uint8)]
        return list(plain_parts(deciding, self.name))
