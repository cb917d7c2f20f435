#!/usr/bin/env bash
# What the scripts share. Sourcing it moves to the root of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

jobs=${JOBS:-$(nproc)}

# Open MPI otherwise refuses root, and more ranks than cores.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_get() {
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -q -y -o DPkg::Lock::Timeout=600 "$@" < /dev/null
}

# install_packages JOB...: installs what scripts/packages.txt lists for these jobs and the machine lacks.
install_packages() {
  if ! command -v apt-get > /dev/null; then
    echo "There is no apt-get here, so nothing is installed; docs/install.md lists what is needed." >&2
    return
  fi
  local job package missing=()
  while read -r job package; do
    if [[ " $* " == *" $job "* && $(dpkg-query -Wf '${db:Status-Status}\n' "$package" 2>&1) != installed* ]]; then
      missing+=("$package")
    fi
  done < scripts/packages.txt
  if ((${#missing[@]} > 0)); then
    apt_get update
    apt_get install --no-install-recommends "${missing[@]}"
  fi
}

# configure FOLDER [CMAKE_OPTION...]: a new folder gets a unity build, the quickest from cold; an old one stays as it is.
configure() {
  local defaults=()
  [[ -f $1/CMakeCache.txt ]] || defaults=(-G Ninja -DCMAKE_UNITY_BUILD=ON)
  cmake -S . "${defaults[@]}" -B "$@"
}

# configure_clang FOLDER [CMAKE_OPTION...]: left alone, clang would take the C++ library of the system's own GCC.
configure_clang() {
  CC=clang-22 CXX=clang++-22 CXXFLAGS=--gcc-install-dir=$(dirname "$(g++ -print-libgcc-file-name)") configure "$@"
}

# run_tests FOLDER [CTEST_OPTION...]
run_tests() {
  ctest --output-on-failure --no-tests=error --parallel "$jobs" --test-dir "$@"
}

# The main job: SpMV on a million PEs. main_job PROGRAM
main_job() {
  (set -x && mpirun -n 2 "$1" spmv laplace2d:1000 --mesh 1000x1000 --mapping block --broadcast multicast \
    --reduce chain --trace run.h5)
}
