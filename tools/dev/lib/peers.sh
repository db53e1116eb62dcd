# shellcheck shell=bash
# The real frameworks, for ./dev interop and ./dev bench, in an environment of their own.

peers_prefix() { echo "$CACHE/peers/$(sha256sum <tools/dev/peers.txt | cut -c1-16)"; }

# Exports PEERS_PYTHON, the interpreter that has them. PyTorch comes from conda-forge where a conda
# client is installed, as its CPU build is far smaller than PyPI's, which brings CUDA along.
need_peers() {
  local requirements=tools/dev/peers.txt prefix client
  prefix=$(peers_prefix)
  mkdir -p "$CACHE/peers"
  (
    flock 9
    [[ ! -e "$prefix/complete" ]] || exit 0
    say "Installing the frameworks of $requirements in $prefix"
    rm -rf "$prefix"
    if client=$(conda_client); then
      "$client" create -q -y -p "$prefix" --override-channels -c conda-forge python=3.11 pip \
        "$(sed -n 's/^torch==/pytorch-cpu=/p' "$requirements")" "$(grep '^numpy==' "$requirements")" >&2
    else
      /usr/bin/python3 -m venv "$prefix"
    fi
    "$prefix/bin/python" -m pip install -q --disable-pip-version-check -r "$requirements"
    touch "$prefix/complete"
  ) 9>"$prefix.lock"
  export PEERS_PYTHON="$prefix/bin/python"
  export TF_CPP_MIN_LOG_LEVEL=2 ORT_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_TELEMETRY=1 JAX_PLATFORMS=cpu
}

# Exports ONNX_CONVERTER_PATH, a folder with tf2onnx for $PEERS_PYTHON. Only the benchmarks use it, so
# it stays out of the environment that the tests share. Call need_peers first.
need_onnx_converter() {
  local package=tf2onnx==1.17.0 folder
  folder="$CACHE/peers/${package/==/-}"
  (
    flock 9
    [[ ! -e "$folder/complete" ]] || exit 0
    say "Installing $package in $folder"
    rm -rf "$folder"
    "$PEERS_PYTHON" -m pip install -q --disable-pip-version-check --no-deps --target "$folder" "$package"
    touch "$folder/complete"
  ) 9>"$folder.lock"
  export ONNX_CONVERTER_PATH=$folder
}
