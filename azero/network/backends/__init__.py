"""The ways to run a list of layers: ONNX Runtime, the Winograd kernels, torch and CUDA."""
