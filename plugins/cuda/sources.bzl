"""The CUDA plugin's sources, which the simulator builds too."""

HOST_SOURCES = [
    "device.cc",
    "matmul.cc",
    "staging.cc",
]

KERNEL_SOURCES = [
    "kernels/copies.cu",
    "kernels/elementwise.cu",
    "kernels/reductions.cu",
    "kernels/softmax.cu",
    "kernels/updates.cu",
]
