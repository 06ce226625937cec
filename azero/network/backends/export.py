"""A user's own network as ONNX, by torch's exporter and ONNX Runtime's quantiser."""

import io
import logging
import tempfile
import threading
import warnings
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from azero.network.backends.onnx_runtime import int8_weight_max
from azero.network.models import as_input
from azero.search.mcts.expansion import Outputs
from games.errors import UserError

_EXPORTING = threading.Lock()  # torch's exporter keeps its state in globals


class _OnBytes(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        outputs = self.model(as_input(planes))
        return {head: outputs[head] for head in Outputs._fields if head in outputs}


def to_onnx(model: nn.Module, probe: np.ndarray) -> bytes:
    wrapped, sample, file = _OnBytes(model).eval(), torch.tensor(probe[:3]), io.BytesIO()
    with _EXPORTING, warnings.catch_warnings(action="ignore"), torch.no_grad():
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
        raise UserError("the exported network gives other answers")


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
