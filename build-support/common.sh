# Shared by the scripts in this folder.
# shellcheck shell=bash

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
sdks=${MLFIND_SDKS:-$repo/.sdks}
export MLFIND_SDKS=$sdks

# available GROUP: whether this machine has the tools for GROUP. If not, says so; in CI, stops.
available() {
  local tools tool
  case $1 in
  wheels | gpu | tensorrt | recipes) tools=(pip) ;;
  tools | torch) tools=(pip micromamba) ;;
  debian) tools=(apt-get dpkg c++) ;;
  conda | msrv | archives) tools=(micromamba) ;;
  bindgen) tools=(libclang) ;;
  cross) tools=(apt-get micromamba aarch64-linux-gnu-g++ qemu-aarch64 x86_64-w64-mingw32-g++ wine) ;;
  *)
    echo "unknown group '$1'; the head of build-support/fetch lists them" >&2
    exit 2
    ;;
  esac
  for tool in "${tools[@]}"; do
    case $tool in
    pip) python3 -m pip --version ;;
    libclang) [ -n "${LIBCLANG_PATH:-}" ] || /sbin/ldconfig -p | grep 'libclang[-.][0-9s]' ;;
    *) command -v "$tool" ;;
    esac >/dev/null 2>&1 && continue
    if [ -n "${CI:-}" ]; then
      echo "group '$1' needs $tool, and CI skips nothing" >&2
      exit 1
    fi
    echo "SKIPPED group '$1': $tool is not installed" >&2
    return 1
  done
}
