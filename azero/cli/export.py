"""`azero export`: write a network as ONNX."""

from dataclasses import dataclass

from azero.cli.network import NetworkSettings
from azero.cli.settings import parse
from games.errors import UserError
from games.paths import user_path

ABOUT = """
Write a network as an ONNX file: azero export go9 out=go9.onnx

Its input is `planes`, float32 (batch, planes, rows, cols), for any batch size. Its outputs are named as
the heads: policy, value and, where the network has them, score and ownership.
"""


@dataclass
class ExportSettings(NetworkSettings):
    out: str | None = None  # by default the game's name and .onnx


def main(arguments: list[str]) -> None:
    settings = parse("export", ExportSettings, arguments, ABOUT, positional="checkpoint")
    from azero.files import write_atomic
    from azero.network.backends import export

    agent = settings.make_agent()
    path, module = user_path(settings.out or f"{agent.game.label}.onnx"), agent.module()
    if path.exists():
        raise UserError(f"{path} already exists; choose another name with out=")
    try:
        graph = export.on_floats(module, agent.checkpoint.probe)
    except Exception as error:  # whatever a user's code or the exporter may raise
        raise UserError(f"the network cannot be exported to ONNX: {export.reason(error)}") from error
    write_atomic(path, graph)
    print(f"Wrote {path}")
