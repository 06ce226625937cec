"""A torch module as ONNX, by torch's exporter and ONNX Runtime's quantiser."""

import io
import logging
import os
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from azero.network.backends.models import as_input
from azero.network.backends.onnx_runtime import int8_weight_max
from azero.network.encoding import Outputs

_EXPORTING = threading.Lock()  # torch's exporter keeps its state in globals
_exported: set[type] = set()


class _Heads(nn.Module):
    def __init__(self, model: nn.Module, on_bytes: bool) -> None:
        super().__init__()
        self.model, self.on_bytes = model, on_bytes

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        outputs = self.model(as_input(planes) if self.on_bytes else planes)
        return {head: outputs[head] for head in Outputs._fields if head in outputs}


def on_bytes(model: nn.Module, probe: np.ndarray) -> bytes:
    """A graph that takes what search gives: bytes (batch, rows, cols, planes)."""
    return _traced(_Heads(model, True).eval(), torch.tensor(probe[:3]))


def on_floats(model: nn.Module, probe: np.ndarray) -> bytes:
    """A graph that takes what the module does."""
    return _traced(_Heads(model, False).eval(), as_input(torch.tensor(probe[:3])).contiguous())


def reason(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0][:200]


@contextmanager
def _silenced(kind: type) -> Iterator[None]:
    """When an export fails, torch writes the whole graph to standard output, from C++ and unasked.

    Other threads may be printing, so this lasts only until a network of that `kind` has been exported.
    """
    if kind in _exported:
        yield
        return
    output = os.dup(1)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
        _exported.add(kind)
    finally:
        os.dup2(output, 1)
        os.close(output)


def _traced(wrapped: _Heads, sample: Tensor) -> bytes:
    file = io.BytesIO()
    with (
        _EXPORTING,
        _silenced(type(wrapped.model)),
        warnings.catch_warnings(action="ignore"),
        torch.no_grad(),
    ):
        # A trace that freezes a branch on the data would be silently wrong.
        warnings.simplefilter("error", torch.jit.TracerWarning)
        heads = list(wrapped(sample))
        axes = {name: {0: "n"} for name in ("planes", *heads)}
        # The tracing exporter, because the newer one takes seconds, and weights change that often.
        torch.onnx.export(
            wrapped,
            (sample,),
            file,  # type: ignore[arg-type]
            input_names=["planes"],
            output_names=heads,
            dynamic_axes=axes,
            dynamo=False,
        )
    return file.getvalue()


def check_agrees(model: nn.Module, probe: np.ndarray, exported: Outputs) -> None:
    with torch.no_grad():
        outputs = model(as_input(torch.tensor(probe)))
    if not all(
        np.allclose(outputs[head], getattr(exported, head), atol=0.01) for head in ("policy", "value")
    ):
        raise ValueError("the exported network gives other answers")


def quantised(plain: bytes, probe: np.ndarray) -> bytes | None:
    """The model in int8, if the quantiser can take it."""
    from onnxruntime import quantization

    class Probe(quantization.CalibrationDataReader):
        def __init__(self) -> None:
            self.batches = iter([{"planes": probe}])

        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(self.batches, None)

    def not_advice(record: logging.LogRecord) -> bool:
        return "onnxruntime" not in record.pathname

    logging.root.addFilter(not_advice)
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        source.write_bytes(plain)
        try:
            quantization.quantize_static(
                source,
                target,
                Probe(),
                op_types_to_quantize=["Conv", "Add", "Relu"],
                per_channel=True,
                reduce_range=int8_weight_max() < 127,
                activation_type=quantization.QuantType.QUInt8,
            )
            return target.read_bytes()
        except Exception:  # the quantiser cannot take every graph, and float is always right
            return None
        finally:
            logging.root.removeFilter(not_advice)
