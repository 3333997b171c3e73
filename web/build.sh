#!/usr/bin/env bash
# Writes web/dist/gpudb.html: the paste page, as one file that needs no server.
set -euo pipefail
cd "$(dirname "$0")"
wasm=wasm32-unknown-unknown
target=${CARGO_TARGET_DIR:-$PWD/../target}/web
most_bytes=3000000

has_target() { [[ -d $(rustc --print target-libdir --target $wasm) ]]; }
if ! has_target && ! rustup target add $wasm; then
  # conda-forge has the target only with a compiler of its own.
  [[ -x $target/conda/bin/rustc ]] ||
    micromamba create --yes --quiet --prefix "$target/conda" --channel conda-forge rust=1.96.0 rust-std-$wasm=1.96.0
  PATH=$target/conda/bin:$PATH
fi

# The page then has the versions that gpudb is tested with.
cp ../Cargo.lock .
cargo build --release --target $wasm --target-dir "$target"

# An element that holds bytes for the script, and is never run.
embed() { printf '<script id="%s" type="text/plain">%s</script>\n' "$1" "$(base64 | tr -d '\n')"; }
script=$(cat ../src/render/report/page/dom.js src/{core,input,source,answer,fields,main}.js)
hash=$(printf %s "$script" | openssl dgst -sha256 -binary | base64)

mkdir -p dist
while IFS= read -r line; do
  case $line in
  '<!-- style -->') printf '<style>\n%s\n</style>\n' "$(cat ../src/render/page.css src/paste.css)" ;;
  '<!-- scripts -->')
    gzip -9n <"$target/$wasm/release/gpudb_web.wasm" | embed wasm
    embed worker <src/worker.js
    embed example <../tests/tickets/igpu-named-by-error.md
    printf '<script type="module">%s</script>\n' "$script"
    ;;
  *) printf '%s\n' "${line/SCRIPT_HASH/$hash}" ;;
  esac
done <src/index.html >dist/gpudb.html

bytes=$(wc -c <dist/gpudb.html)
echo "web/dist/gpudb.html: $bytes bytes"
((bytes <= most_bytes)) || { echo "error: the page is larger than $most_bytes bytes" >&2 && exit 1; }
