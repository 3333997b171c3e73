# Builds what a release offers, by the README's commands. Publishing the files is left to a person.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup default stable && rustup update stable
      - name: The static binary and its wheel
        env:
          RUSTFLAGS: -C target-feature=+crt-static
        run: |
          cargo build --release --locked --target host-tuple
          pipx run maturin build --release --target "$(rustc --print host-tuple)" --out dist
      - name: The paste page
        run: web/build.sh
      - run: cp target/*-linux-*/release/gpudb web/dist/gpudb.html dist/
      - uses: actions/upload-artifact@v4
        with:
          name: gpudb-${{ github.ref_name }}
          path: dist/
