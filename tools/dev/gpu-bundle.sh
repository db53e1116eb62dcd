# shellcheck shell=bash
# Writes dist/gpu-bundle, which checks and times the CUDA plugin on a machine with a GPU.
source tools/dev/lib/environment.sh

need_packages build develop
need_python
bazel build //plugins/cuda:plugin
[[ -e bazel-bin/plugins/cuda/libopforge_cuda.so ]] ||
  die "gpu-bundle needs the CUDA Toolkit, 12 or later. Put nvcc on PATH, or set CUDA_HOME"
bazel build //tests/devices:cuda_test //tests/functions:gpu_ops.so //benchmarks/gpu:gpu_speed \
  @abseil//:bundled

bundle=dist/gpu-bundle
rm -rf "$bundle"
install -D -t "$bundle" benchmarks/gpu/{run.sh,torch_step.py} bazel-bin/client/c/libopforge.so \
  bazel-bin/{plugins/cuda/libopforge_cuda.so,tests/devices/cuda_test,benchmarks/gpu/gpu_speed} \
  bazel-bin/tests/functions/gpu_ops.so
strip "$bundle"/{*.so,cuda_test,gpu_speed}
install -t "$bundle" bazel-bin/external/abseil/bundled/*
install_python
cp -rL dist/python tests/interop/test_real_gpus.py "$bundle"
# shellcheck disable=SC2016 # It is for the dynamic linker to expand.
patchelf --set-rpath '$ORIGIN' "$bundle"/{cuda_test,gpu_speed}
say "Wrote $bundle ($(du -sh "$bundle" | cut -f1)). Copy it to a machine with a GPU, and run run.sh"
