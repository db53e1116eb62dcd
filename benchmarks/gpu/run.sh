#!/usr/bin/env bash
# Checks every GPU kernel against the CPU's, then times MatMul and a training step beside their
# peers. It needs the NVIDIA driver and cuBLAS, and for the last peer a python3 with PyTorch.
set -euo pipefail
cd "$(dirname "$0")"
export OPFORGE_GPU_PLUGIN=$PWD/libopforge_cuda.so
export OPFORGE_FUNCTIONS_PLUGIN=$PWD/gpu_ops.so
export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${CUDA_HOME:-/usr/local/cuda}/lib64

./gpu_speed --describe # Fails with the reason if there is no GPU, where the checks would only skip.
./cuda_test
./gpu_speed
if python3 -c 'import torch; assert torch.cuda.is_available()' 2>/dev/null; then
  python3 torch_step.py
  if python3 -c 'import pytest, sys; assert sys.version_info[:2] == (3, 11)' 2>/dev/null; then
    env -u OPFORGE_GPU_PLUGIN PYTHONPATH=python python3 -m pytest -q test_real_gpus.py
  else
    echo "Skipped the bridges: they need Python 3.11 with pytest."
  fi
else
  echo "Skipped PyTorch's training step: python3 has no PyTorch with CUDA."
fi
