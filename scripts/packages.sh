# Sourced by the scripts that need system packages.

# Installs those of the named Debian packages that are missing. On another system it lists them,
# and leaves the build to find what is there.
install_packages() {
  if ! grep -qsx 'ID=debian' /etc/os-release; then
    echo "This is not Debian, so nothing is installed. assay needs the equivalents of: $*" >&2
    return
  fi
  local installed package missing=() as_root=()
  installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n')
  for package in "$@"; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing with apt-get: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install --yes --no-install-recommends "${missing[@]}"
}

environments=${XDG_CACHE_HOME:-$HOME/.cache}/assay

# Creates a conda-forge environment under $environments, unless it is there. Without a conda client
# it says what is skipped.
install_environment() {
  local prefix=$environments/$1 client packages
  case $1 in
    libtorch-2.14.1) packages=('libtorch=2.14.1=cpu*') ;;
    pytorch) packages=(python=3.13 pytorch-cpu=2.14.1 numpy pytest cloudpickle pytest-xdist) ;;
    jax-mlx) packages=(python=3.11 jax=0.10 mlx=0.31 numpy pytest ruff=0.16 mypy=2.3 cloudpickle array-api-strict) ;;
    onnxruntime) packages=(python=3.12 'onnxruntime=1.24=*cpu*' numpy pytest onnx=1.21 'py-opencv=4.13=headless*') ;;
    ggml) packages=('llama.cpp=9222=cpu*') ;;
    bench) packages=(python=3.13 pytorch-cpu=2.14.1 numpy hypothesis) ;;
    wheel)
      # conda-forge's SQLite 3.49 has no soname, so a program would load it by its path.
      packages=(gcc_linux-64=12 gxx_linux-64=12 sysroot_linux-64=2.28 cmake ninja pkg-config cereal cli11 dlpack eigen=3.4 fmt
        'libsqlite<3.49' libzip mimalloc mpfr nlohmann_json rapidcheck tomlplusplus zlib python=3.12 pip setuptools jq patchelf)
      ;;
    triton) packages=(python=3.13 pytorch-cpu=2.14.1 'numpy>=2.4' pytest triton=3.6 cloudpickle) ;;
    workflows) packages=(shellcheck actionlint) ;;
  esac
  local records=("$prefix/conda-meta/${packages[-1]%%=*}"-*.json)
  [[ ! -e ${records[0]} ]] || return 0
  if ! client=$(type -P micromamba || type -P mamba || type -P conda); then
    echo "Skipping ${packages[*]}, which need micromamba, mamba or conda" >&2
    return
  fi
  echo "Installing ${packages[*]} from conda-forge into $prefix" >&2
  "$client" create --yes --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}"
}
