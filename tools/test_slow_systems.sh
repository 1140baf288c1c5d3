#!/usr/bin/env bash
# Runs exports on the systems that are too slow for every change, installing the programs that are missing.
set -euo pipefail
cd "$(dirname "$0")/.."

missing=()
command -v soffice >/dev/null || missing+=(libreoffice-calc-nogui)
command -v java >/dev/null || missing+=(default-jre-headless)
if [ ${#missing[@]} -gt 0 ]; then
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}"
fi

# Debian has only MariaDB, which also answers to the name mysqld.
mysql=$PWD/.venv/mysql
if [ ! -x "$mysql/bin/mysqld" ] && command -v micromamba >/dev/null; then
  micromamba create -q -y -p "$mysql" --override-channels -c conda-forge mysql-server mysql-client
fi

PATH="$mysql/bin:$PATH" .venv/bin/pytest -q -rs -m slow_systems tests/exports "$@"
