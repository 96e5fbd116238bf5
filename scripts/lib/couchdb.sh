# shellcheck shell=bash
# CouchDB for scripts/services. Debian has none, so it comes from conda-forge.

couchdb_prefix=${XDG_CACHE_HOME:-$HOME/.cache}/starflow/couchdb
couchdb_home=$couchdb_prefix/lib/couchdb

install_couchdb() (
  local missing="CouchDB cannot be had"
  mkdir -p "${couchdb_prefix%/*}" || fail 3 "$missing: cannot make $couchdb_prefix"
  # Another set of services may be installing it now.
  exec 9<"${couchdb_prefix%/*}"
  flock 9
  [[ -x $couchdb_home/bin/couchdb ]] && return
  command -v micromamba >/dev/null || fail 3 "$missing: install micromamba, which fetches it from conda-forge"
  echo "services: installing CouchDB into $couchdb_prefix" >&2
  if ! micromamba create --quiet --yes --prefix "$couchdb_prefix" --channel conda-forge couchdb >&2; then
    rm -rf "$couchdb_prefix"
    fail 3 "$missing: micromamba could not install it from conda-forge"
  fi
)

couchdb_url() { echo "http://starflow:$(<"$1/password")@127.0.0.1:$(<"$1/client.port")"; }

couchdb_variable() { echo "STARFLOW_TEST_COUCHDB_URL=$(couchdb_url "$1")"; }

# The server makes _users shortly after it begins to listen.
couchdb_answers() { curl --silent --fail --noproxy '*' --max-time 5 --output /dev/null "$(couchdb_url "$1")/_users"; }

start_couchdb() {
  local epmd
  install_couchdb
  prepare_folder "$1"
  # CouchDB keeps its own settings in this file too, so it is written once.
  [[ -f $1/local.ini ]] || cat >"$1/local.ini" <<END
[couchdb]
; The snappy codec in conda-forge's 3.3.1 garbles text that repeats.
file_compression = none
database_dir = $1/data
view_index_dir = $1/data
single_node = true
[chttpd]
bind_address = 127.0.0.1
port = $(<"$1/client.port")
[log]
level = warning
[admins]
starflow = $(<"$1/password")
END
  cat "$couchdb_home/etc/vm.args" - >"$1/vm.args" <<END

-setcookie $(<"$1/password")
-kernel inet_dist_listen_min $(<"$1/distribution.port") inet_dist_listen_max $(<"$1/distribution.port")
END
  epmd=("$couchdb_home"/erts-*/bin/epmd)
  COUCHDB_INI_FILES="$couchdb_home/etc/default.ini $1/local.ini" COUCHDB_ARGS_FILE=$1/vm.args \
    start_node "$1" "${epmd[0]}" "$couchdb_home/bin/couchdb"
  await "$1" server couchdb_answers "$1"
}
