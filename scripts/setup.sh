# shellcheck shell=bash
# Functions that the other scripts source, to install dependencies and to build.
#
# Each need_ function installs something if it is missing: from Debian when the script runs as root,
# and otherwise from conda-forge into .deps. It puts the tools on PATH, and adds to the array
# cmake_arguments whatever CMake needs to find them.
#
# GPUTAINT_DEPS=conda uses conda-forge's packages even if the machine has its own.
# GPUTAINT_BACK_ENDS=cuda or hip builds only that back end.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
deps=$root/.deps
cmake_arguments=()
# Without this, ccache does not cache files that use a precompiled header.
export CCACHE_SLOPPINESS=pch_defines,time_macros

debian_packages=(clang-22 clang-tools-22 llvm-22-dev libclang-22-dev lld-22 llvm-22-tools g++ cmake ninja-build make ccache python3
  libclang-rt-22-dev libomp-22-dev nlohmann-json3-dev libgtest-dev libeigen3-dev)
conda_packages=(clangxx=22 clang-tools=22 llvmdev=22 clangdev=22 lld=22 lit cmake ninja make ccache
  llvm-openmp nlohmann_json eigen gtest zlib libxml2-devel)
cuda_packages=(cuda-nvcc-tools cuda-nvvm-tools cuda-cudart-dev cuda-cudart-static
  cuda-crt-dev_linux-64 cuda-cccl libcurand-dev)
framework_packages=(python=3.13 'pytorch=2.10.0=cpu_generic*' triton=3.6.0 numpy pytest pip setuptools)
# A CUDA toolkit that the machine has already is used if its CUDART_VERSION matches this pattern.
cuda_versions='120[89]0|13[0-9]{3}'
hip_packages=(hip-runtime-amd=6.3.3 rocm-device-libs=6.4.3)

# Prints a heading, in bold on a terminal.
say() { printf '\033[1m==> %s\033[0m\n' "$*" | if [[ -t 1 ]]; then cat; else sed 's/\x1b\[[01]m//g'; fi; }

fail() {
  echo "error: $*" >&2
  exit 1
}

# Runs a command. If it fails, shows its output and ends the script.
quietly() {
  local output
  output=$("$@" 2>&1) || {
    echo "$output" >&2
    fail "'$*' failed"
  }
}

has_debian_packages() {
  local installed
  installed=$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed)
  ((installed == $#))
}

# need_debian_packages PACKAGE...: returns 1 if the packages are missing and cannot be installed,
# so that the caller can turn to conda-forge or do without them.
need_debian_packages() {
  [[ ${GPUTAINT_DEPS:-} != conda ]] && command -v dpkg-query >/dev/null || return 1
  has_debian_packages "$@" && return
  ((EUID == 0)) || return 1
  say "Installing from Debian: $*"
  quietly apt-get update
  apt-get install --simulate "$@" >/dev/null 2>&1 || return 1
  DEBIAN_FRONTEND=noninteractive quietly apt-get install -y --no-install-recommends "$@"
}

need_micromamba() {
  PATH=$PATH:$deps/micromamba/bin
  command -v micromamba >/dev/null && return
  ((EUID != 0)) || GPUTAINT_DEPS='' need_debian_packages curl ca-certificates bzip2 || true
  hash curl bzip2 2>/dev/null || fail "install micromamba, or curl and bzip2 so that it can be fetched"
  say "Fetching micromamba into .deps"
  mkdir -p "$deps/micromamba"
  curl -fsSL "${MICROMAMBA_URL:-https://micro.mamba.pm/api/micromamba/linux-64/latest}" |
    tar -xj -C "$deps/micromamba" bin/micromamba ||
    fail "could not fetch micromamba; install it, or name its archive in MICROMAMBA_URL"
}

# need_conda_packages NAME PACKAGE...: installs the packages in .deps/NAME. The folder records the
# list, and is made anew when the list changes.
need_conda_packages() {
  local prefix=$deps/$1
  shift
  [[ $(cat "$prefix/.packages" 2>/dev/null) == "$*" ]] && return
  need_micromamba
  say "Installing from conda-forge into ${prefix#"$root"/}: $*"
  rm -rf "$prefix"
  MAMBA_ROOT_PREFIX=$deps/cache quietly micromamba create -y -p "$prefix" -c conda-forge "$@"
  echo "$*" >"$prefix/.packages"
}

need_compiler() {
  local bin=/usr/lib/llvm-22/bin
  if need_debian_packages "${debian_packages[@]}"; then
    cmake_arguments+=(-DLLVM_DIR=/usr/lib/llvm-22/lib/cmake/llvm)
  else
    need_conda_packages llvm "${conda_packages[@]}"
    bin=$deps/llvm/bin
    cmake_arguments+=(-DCMAKE_PREFIX_PATH="$deps/llvm")
  fi
  PATH=$bin:$PATH
  cmake_arguments+=(-DCMAKE_C_COMPILER="$bin/clang" -DCMAKE_CXX_COMPILER="$bin/clang++")
}

# need_conda_toolkit NAME VERSION [PACKAGE...]: installs that version of CUDA, and any further
# packages. The toolkit's root is then .deps/NAME/targets/x86_64-linux.
need_conda_toolkit() {
  need_conda_packages "$1" "cuda-version=$2" "${cuda_packages[@]}" "${@:3}"
  # conda-forge keeps the tools apart from the headers, but clang expects both under one root, so
  # the tools are linked into it. nvcc then tells CMake that the headers are in `targets` beside
  # the tools, so that folder is linked too.
  local folder toolkit=$deps/$1/targets/x86_64-linux
  for folder in bin nvvm targets; do
    [[ -L $toolkit/$folder ]] || { rm -rf "${toolkit:?}/$folder" && ln -s "../../$folder" "$toolkit/$folder"; }
  done
}

need_cuda() {
  local toolkit candidates=("${CUDA_PATH:-}" "${CUDA_HOME:-}" /usr/local/cuda /opt/cuda)
  [[ ${GPUTAINT_DEPS:-} != conda ]] || candidates=()
  for toolkit in "${candidates[@]}"; do
    if [[ -x $toolkit/bin/ptxas ]] &&
      grep -qsE "^#define CUDART_VERSION +($cuda_versions)" "$toolkit/include/cuda_runtime_api.h"; then
      cmake_arguments+=(-DGPUTAINT_CUDA_PATH="$toolkit")
      return
    fi
  done
  need_conda_toolkit cuda 13.0 libcublas-dev
  cmake_arguments+=(-DGPUTAINT_CUDA_PATH="$deps/cuda/targets/x86_64-linux")
}

need_nvdisasm() {
  command -v nvdisasm >/dev/null && return
  need_conda_packages nvdisasm cuda-nvdisasm=13.0
  PATH=$PATH:$deps/nvdisasm/bin
}

# Installs PyTorch for the CPU, and Triton. Triton compiles kernels without a GPU, but its package
# requires a CUDA driver, so micromamba is told that there is one.
need_frameworks() {
  CONDA_OVERRIDE_CUDA=12.9 need_conda_packages frameworks "${framework_packages[@]}"
}

# Installs an MPI if it can. Without one, the library for MPI is neither built nor tested.
try_mpi() {
  command -v mpicc >/dev/null || need_debian_packages libopenmpi-dev openmpi-bin || true
}

need_hip() {
  local kit candidates=("${ROCM_PATH:-}" /opt/rocm)
  [[ ${GPUTAINT_DEPS:-} != conda ]] || candidates=()
  for kit in "${candidates[@]}"; do
    if [[ -f $kit/include/hip/hip_runtime_api.h ]]; then
      cmake_arguments+=(-DGPUTAINT_ROCM_PATH="$kit")
      return
    fi
  done
  kit=$deps/hip
  need_conda_packages hip "${hip_packages[@]}"
  if "$root/scripts/hip_kit/add_headers" "$kit"; then
    cmake_arguments+=(-DGPUTAINT_ROCM_PATH="$kit")
  elif [[ ${GPUTAINT_BACK_ENDS:-} == *hip* ]]; then
    fail "apt-get could not fetch the HIP headers; install ROCm, and name it in ROCM_PATH"
  else
    say "apt-get could not fetch the HIP headers, so HIP is left out; ROCM_PATH can name a ROCm"
  fi
}

# Builds into build/. The flags of CMake's Release are replaced to leave out -DNDEBUG, so that the
# tests run with assertions.
build() {
  need_compiler
  local back_end wanted=${GPUTAINT_BACK_ENDS:-cuda,hip}
  [[ $wanted =~ ^(cuda|hip|cuda,hip|hip,cuda)$ ]] || fail "GPUTAINT_BACK_ENDS is cuda, hip or cuda,hip"
  for back_end in ${wanted/,/ }; do "need_$back_end"; done
  cmake_arguments+=(-DGPUTAINT_BACK_ENDS="${wanted/,/;}")
  say "Building gputaint in build/"
  quietly cmake -S "$root" -B "$root/build" -G Ninja "${cmake_arguments[@]}" \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_FLAGS_RELEASE=-O2
  if [[ -t 1 ]]; then cmake --build "$root/build"; else quietly cmake --build "$root/build"; fi
}
