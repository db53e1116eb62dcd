#!/usr/bin/env bash
# Makes a CA, and one certificate that all of a cluster's tasks and clients share:
#   make_certificates.sh FOLDER IP:10.0.0.1,DNS:node2
# Every task and client needs FOLDER/tls. FOLDER/ca-key.pem can admit others, so keep it apart.
set -euo pipefail
[[ $# == 2 ]] || { echo "usage: $0 FOLDER IP:ADDRESS,DNS:NAME,..." >&2 && exit 2; }
umask 077
mkdir -p "$1/tls"
cd "$1"
new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 365)
"${new[@]}" -subj "/CN=OpForge CA" -keyout ca-key.pem -out tls/ca.pem
"${new[@]}" -subj "/CN=OpForge task" -keyout tls/key.pem -out tls/cert.pem \
  -CA tls/ca.pem -CAkey ca-key.pem -addext basicConstraints=CA:FALSE -addext "subjectAltName=$2"
