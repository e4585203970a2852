# The environments that the tests use, each a folder in the cache. Sourced by the scripts nearby.

cache=${NANTRACE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/nantrace}

# A row lists packages from conda-forge, packages from PyPI, or both. With no conda packages it is
# a venv: of its `base`, whose packages it shares, or else of the system's Python. Changing a row
# makes that environment anew at its next use.
declare -A conda pip base

# The newest PyTorch, on CPU tensors. PyPI has only CUDA builds, which need NVIDIA's wheels to load.
conda[torch-cpu]="python=3.15 pip"
pip[torch-cpu]="torch==2.16.0 transformers==5.27.1 accelerate==1.16.0 numpy==2.5.5 expecttest==0.3.0"

# The oldest PyTorch that is supported.
conda[torch-cpu-old]="python=3.10 pip"
pip[torch-cpu-old]="torch==2.7.1 transformers==4.57.1 accelerate==1.11.0 numpy==2.2.6"

# Lightning and DeepSpeed. DeepSpeed is published only as source.
base[torch-frameworks]=torch-cpu-old
pip[torch-frameworks]="lightning==2.6.6 deepspeed==0.20.3 --no-binary=deepspeed"

# A Jupyter kernel.
base[torch-notebook]=torch-cpu-old
pip[torch-notebook]="ipykernel==7.3.0"

# A PyTorch that the simulator can run: it carries PTX, and links the CUDA runtime dynamically.
conda[torch-cuda]="pytorch=2.10.0=cuda129_mkl_py313_h623d66f_303 transformers"

# CUDA 13 for a machine that has no nvcc, and CUDA 12 to show that both work.
pip[cuda-wheels]="cuda-toolkit[nvcc,crt,nvvm,cccl,cudart,cublas,nvrtc]==13.0.2"
conda[cuda12]="cuda-version=12.9 cuda-nvcc-impl cuda-cudart-dev libcublas-dev"

# What the wheel is built with: a compiler for an old glibc, and the libraries that it carries.
conda[portable]="gcc=13 gxx=13 binutils make patchelf help2man elfutils libunwind zlib"
conda[portable]+=" sysroot_linux-${HOSTTYPE/x86_/}=2.28"

# Shows the kernels' machine code, so that its instructions can be counted.
pip[nvdisasm]="nvidia-cuda-nvdisasm==13.5.37"

pip[tools]="pytest==9.2.0 pytest-xdist==3.9.0 jsonschema==4.26.0 ruff==0.17.8 mypy==2.5.0"

# Drives the system's Chromium, for the HTML report. Like `tools`, it is of the system's Python, so
# the tests can import from it.
pip[browser]="playwright==1.66.1"

# Versions of clang-format and clang-tidy disagree. This one is for systems that do not package it.
conda[clang]="clang-tools=14.0.6 clang=14.0.6"

# Installs conda packages where there is no micromamba.
pip[rattler]="py-rattler==0.30.0"

# Sets `recipe` to the row of environment $1; fails if there is none.
find_recipe() {
    recipe="conda: ${conda[$1]-}; pip: ${pip[$1]-}"
    if [[ ${base[$1]-} ]]; then
        recipe+="; base: ${conda[${base[$1]}]-} ${pip[${base[$1]}]-}"
    fi
    [[ ${conda[$1]-}${pip[$1]-} ]]
}

# An install writes its recipe last, so one that was interrupted or is out of date is not ready.
# This starts no process, since it runs before every traced Python program.
is_ready() {
    local recipe installed stamp=$cache/$1/.recipe
    find_recipe "$1" && [[ -f $stamp ]] && IFS= read -r installed <"$stamp" &&
        [[ $installed == "$recipe" ]] && { [[ -z ${base[$1]-} ]] || is_ready "${base[$1]}"; }
}
