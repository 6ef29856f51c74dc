# Shared by the scripts in this folder.
# shellcheck shell=bash

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
sdks=${MLFIND_SDKS:-$repo/.sdks}
export MLFIND_SDKS=$sdks

# tools_of GROUP: prints the tools that fetch a group of installs. Fails if GROUP is not a group.
tools_of() {
  case $1 in
  wheels | demo | gpu | tensorrt) echo pip ;;
  tools | torch | recipes) echo pip venv micromamba ;;
  debian) echo apt-get dpkg c++ ;;
  conda | msrv | archives) echo micromamba ;;
  cross) echo apt-get dpkg micromamba pip ;;
  *) return 1 ;;
  esac
}

has_tool() {
  case $1 in
  pip) python3 -m pip --version ;;
  venv) python3 -c 'import ensurepip' ;;
  libclang) [ -n "${LIBCLANG_PATH:-}" ] || /sbin/ldconfig -p | grep 'libclang[-.][0-9s]' ;;
  *) command -v "$1" ;;
  esac >/dev/null 2>&1
}

# why_not NEED: prints why this machine can't have a group or a tool, or nothing if it can.
why_not() {
  local tool
  for tool in $(tools_of "$1" || echo "$1"); do
    has_tool "$tool" && continue
    echo "$tool is not installed"
    return
  done
}

# available GROUP: whether this machine has the tools for GROUP. If not, says so; in CI, stops.
available() {
  local why
  if ! tools_of "$1" >/dev/null; then
    echo "unknown group '$1'; the head of build-support/fetch lists them" >&2
    exit 2
  fi
  why=$(why_not "$1")
  [ -n "$why" ] || return 0
  echo "SKIPPED group '$1': $why" >&2
  [ -z "${CI:-}" ] || exit 1
  return 1
}
