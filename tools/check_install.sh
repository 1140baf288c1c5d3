#!/usr/bin/env bash
# Installs the last commit outside the checkout and runs the main jobs on small tables: from a wheel with the lowest
# dependencies, and from a git URL with the newest. Each install then opens the other's model.
# A warning is a failure. Needs uv, and a C compiler for CleverCSV on Python 3.15.
# Usage: tools/check_install.sh [OLDEST_PYTHON [NEWEST_PYTHON]], each a version or a path.
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
extras=cluster,sentiment,shapley,topology
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

git clone -q "$repo" source
uv build -q source --out-dir dist
wheel=$(echo dist/*.whl)
uv venv -q --python "${1:-3.14}" lowest
uv venv -q --python "${2:-3.15}" newest
# Only requirements named here count as direct, so the wheel alone would bring the newest of each.
uv pip install -q --python lowest --resolution lowest-direct -r source/pyproject.toml --extra "$extras" openpyxl==3.1.5
uv pip install -q --python lowest "${wheel}[$extras]"
uv pip install -q --python newest "glasswood[$extras] @ git+file://$work/source" openpyxl

echo "The wheel holds the package's files and no others"
diff <(git -C source/src ls-files | sort) \
  <(lowest/bin/python -m zipfile -l "$wheel" | awk 'NR > 1 && !/dist-info/ {print $1}' | sort)

export PYTHONWARNINGS=error
run() { echo "  glasswood $*" >&2; glasswood "$@" >/dev/null; }

main_jobs() {
  python - <<'PYTHON'
import glasswood as gw, numpy as np, pandas as pd, pyreadstat

loans = gw.demo_loans().head(300)
loans.to_csv("loans.csv", index=False)
loans.to_excel("loans.xlsx", index=False)
pyreadstat.write_sav(loans, "loans.sav")
loans.assign(note=np.where(loans.late_payments > 0, "a rude and late payer", "a good and kind client")).to_csv("notes.csv", index=False)
random = np.random.default_rng(0)
answers = random.normal(size=(200, 2)).repeat(3, axis=1) + random.normal(3, 0.7, (200, 6))
pd.DataFrame(answers.round().clip(1, 5), columns="A1 A2 A3 B1 B2 B3".split()).to_csv("items.csv", index=False)
PYTHON
  # Two first runs at once, while Numba's cache is empty.
  run train loans.csv --target repaid --method cart --no-tune --out first.gw &
  run train loans.sav --target repaid --method cart --no-tune --out second.gw
  wait $!
  run compare loans.xlsx --target repaid --folds 3 --jobs 1 --out results
  run train loans.csv --formula "income ~ age + log(amount) + purpose" --method linear
  run train notes.csv --target repaid --sentiment note --method cart --no-tune
  run train loans.csv --target repaid --method forest --no-tune --folds 3 --out forest.gw
  run explain forest.gw loans.csv --row 3
  run predict results/model.gw loans.csv --reasons 3 --out scored.csv
  run explain results/model.gw loans.csv --row 3 --want yes
  run export results/model.gw --to sql
  run export results/model.gw --to png --out model.png
  run evaluate results/model.gw loans.sav --out evaluation.html
  run stream loans.csv --target repaid --out streamed
  run explore loans.csv --target repaid --out explored
  run map loans.csv --target repaid --jobs 1 --out mapped
  run network items.csv --items A1:B3 --out linked
  run scales items.csv --scale A=A1:A3 --out scales.csv
  run factors items.csv --items A1:B3
  echo "  a cluster on loopback"
  python - <<'PYTHON'
import subprocess
from distributed import LocalCluster

local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **local) as cluster:
    job = "glasswood compare loans.csv --target repaid --learners cart --folds 3 --scheduler".split()
    subprocess.run([*job, cluster.scheduler_address], check=True, stdout=subprocess.DEVNULL)
PYTHON
}

for name in lowest newest; do
  echo "With the $name dependencies"
  (PATH="$work/$name/bin:$PATH"; mkdir "$name/job"; cd "$name/job"; main_jobs)
done

echo "Each install gives the other's answers from the other's model"
for pair in lowest:newest newest:lowest; do
  job=${pair%:*}/job
  "${pair#*:}/bin/glasswood" predict "$job/results/model.gw" "$job/loans.csv" --reasons 3 --out "$job/again.csv" >/dev/null
  cmp "$job/scored.csv" "$job/again.csv"
done
echo "All passed"
