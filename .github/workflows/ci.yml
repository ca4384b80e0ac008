name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        blender: ["4.5", "5.2"]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.13
            3.11
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y libx11-6 libxrender1 libxfixes3 libxi6 libxkbcommon0 libsm6 libgl1
          echo "PIP_EXTRA_INDEX_URL=https://download.pytorch.org/whl/cpu" >> "$GITHUB_ENV"
      - if: runner.os == 'Linux' && matrix.blender == '4.5'
        run: python tools/dev.py lint
      - run: python tools/dev.py test --blender ${{ matrix.blender }}
      - run: python tools/dev.py build --blender ${{ matrix.blender }}
      - if: runner.os == 'Linux' && matrix.blender == '4.5'
        run: |
          MAMM_ZIP=$(ls "$PWD"/dist/*.zip) python tools/dev.py test -k zip_with_wheels
          python tools/dev.py build --small
      - uses: actions/upload-artifact@v4
        with:
          name: zips-${{ runner.os }}-${{ matrix.blender }}
          path: dist/*.zip
