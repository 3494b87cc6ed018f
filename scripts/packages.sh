# shellcheck shell=bash
# Finds what dependencies.txt lists, and installs what is missing. Part of setup.sh.

# probe PACKAGE...: prints a line "PACKAGE FOLDER" for each package that CMake finds.
probe() {
  local folder IFS=';'
  have_program cmake && have_program 'ninja|make' && have_program 'c++|g++|clang++' || return 0
  folder=$(mktemp -d)
  touch "$folder/found.txt"
  cmake -S "${root:?}/scripts/probe" -B "$folder" -G "$(generator)" "-DPACKAGES=$*" \
    >"$folder/log" 2>&1 || cat "$folder/log" >&2
  cat "$folder/found.txt"
  rm -rf "$folder"
}

have_program() {
  local IFS='|' name
  for name in $1; do
    command -v "$name" >/dev/null && return
  done
  return 1
}

generator() {
  if have_program ninja; then echo Ninja; else echo "Unix Makefiles"; fi
}

# missing STAGES: prints "MODULE DEBIAN_PACKAGE..." for each dependency that is not there.
# STAGES has | between the stages.
missing() {
  local lines found="" kind name provider packages
  lines=$(grep -E "^($1) " "$root/scripts/dependencies.txt")
  mapfile -t packages < <(awk '$2 == "package" { print $3 }' <<<"$lines")
  if ((${#packages[@]})); then
    found=$(probe "${packages[@]}")
  fi
  while read -r _ kind name provider; do
    case $kind in
      program) have_program "$name" ;;
      package) grep -q "^$name " <<<"$found" ;;
      path) compgen -G "$name" >/dev/null ;;
      python) python3 -c "import $name" 2>/dev/null ;;
    esac || echo "$provider"
  done <<<"$lines"
}

# On a cluster sudo exists but reports those who try it, so it is used only where it will work.
can_install() {
  have_program apt-get || return 1
  ((EUID == 0)) && return
  have_program sudo && [[ " $(id -Gn) " =~ \ (sudo|admin|wheel)\  ]] && return
  have_program sudo && sudo -n -l apt-get >/dev/null 2>&1
}

apt_install() {
  local apt=(apt-get -q -o DPkg::Lock::Timeout=300)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  say "installing $*"
  # One unreachable source need not stop the install, which reports what it really lacks.
  "${apt[@]}" update || true
  DEBIAN_FRONTEND=noninteractive "${apt[@]}" install -y --no-install-recommends "$@"
}

# install_missing STAGES: installs what it may, and prints the lines of `missing` that still matter.
install_missing() {
  local lacking packages
  lacking=$(missing "$1")
  if [[ $lacking ]] && can_install; then
    read -ra packages <<<"$(awk '{ $1 = ""; printf "%s", $0 }' <<<"$lacking")"
    apt_install "${packages[@]}" >&2 || fail "apt-get could not install ${packages[*]}."
    lacking=$(missing "$1")
  fi
  grep -v '^- ' <<<"$lacking" || true
}

# fail_if_missing LINES: ends the script with the names of those modules, if there are any.
fail_if_missing() {
  local modules packages
  modules=$(awk 'NF && !seen[$1]++ { printf " %s", $1 }' <<<"$1")
  packages=$(awk 'NF > 1 { $1 = ""; printf "%s", $0 }' <<<"$1")
  [[ $modules ]] || return 0
  say "these are missing, and cannot be installed from here:$modules"
  if [[ $packages ]] && have_program apt-get; then
    say "an administrator can run: apt-get install$packages"
  fi
  fail "on a cluster, load them (see 'module avail') or add their folders to CMAKE_PREFIX_PATH."
}
