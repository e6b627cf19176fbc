#!/usr/bin/env bash
# Installs what the browser tests need and Debian does not package. Usage: browser-tools.sh FOLDER
set -euo pipefail
folder=$(mkdir -p "$1" && cd "$1" && pwd)

npm install --silent --no-save --no-audit --no-fund --ignore-scripts --prefer-offline --prefix "$folder" axe-core@4.14.1

if command -v geckodriver >/dev/null || [[ -x $folder/geckodriver/bin/geckodriver ]]; then
  exit 0
fi
if ! command -v micromamba >/dev/null; then
  echo "The Firefox tests need geckodriver. Put it on PATH (macOS: brew install geckodriver)," >&2
  echo "or install micromamba, and this script will take it from conda-forge." >&2
  exit 1
fi
micromamba create --quiet --yes --prefix "$folder/geckodriver" --channel conda-forge geckodriver=0.37.1
