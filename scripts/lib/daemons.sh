# shellcheck shell=bash
# Erlang nodes in the background, each with a folder, free loopback ports and an epmd of its own.

# Idle schedulers sleep instead of spinning.
export ERL_FLAGS="+sbwt none +sbwtdcpu none +sbwtdio none -start_epmd false"
export ERL_EPMD_ADDRESS=127.0.0.1

fail() {
  echo "services: $2" >&2
  exit "$1"
}

# Tells a live process from a zombie, and from a later one with the same id.
process_identity() {
  local stat fields
  { stat=$(<"/proc/$1/stat"); } 2>/dev/null || return 1
  read -ra fields <<<"${stat##*) }"
  [[ ${fields[0]} != Z ]] && echo "$1 ${fields[19]}"
}

is_running() {
  local pid started
  [[ -s $1 ]] && read -r pid started <"$1" && [[ $(process_identity "$pid") == "$pid $started" ]]
}

# launch FOLDER NAME COMMAND...
launch() {
  setsid "${@:3}" </dev/null >>"$1/$2.log" 2>&1 &
  process_identity $! >"$1/$2.pid" || true
}

# end_process PID_FILE SIGNAL: waits for the end, and uses SIGKILL after a minute.
end_process() {
  local pid deadline=$((SECONDS + 60))
  if is_running "$1"; then
    read -r pid _ <"$1"
    kill "-$2" "$pid" 2>/dev/null || true
    while is_running "$1"; do
      if ((SECONDS > deadline)); then kill -KILL "$pid" 2>/dev/null || true; fi
      sleep 0.1
    done
  fi
  rm -f "$1"
}

end_node() {
  end_process "$1/server.pid" "$2"
  end_process "$1/epmd.pid" "$2"
}

is_listening() {
  grep -qsE "^ *[0-9]+: [0-9A-F]+:$(printf %04X "$1") [0-9A-F:]+ 0A" /proc/net/tcp /proc/net/tcp6
}

# Chooses the ports and the password, once for a folder.
prepare_folder() {
  local port
  mkdir -p "$1"
  chmod 700 "$1"
  [[ -f $1/client.port ]] && return
  # Below the range for outgoing connections, which could take a port while its service is stopped.
  until port=$((10000 + RANDOM % 7000 * 3)) &&
    ! { is_listening "$port" || is_listening $((port + 1)) || is_listening $((port + 2)); }; do :; done
  od -An -N16 -tx1 /dev/urandom | tr -d ' \n' >"$1/password"
  echo $((port + 2)) >"$1/epmd.port"
  echo $((port + 1)) >"$1/distribution.port"
  echo "$port" >"$1/client.port"
}

# await FOLDER NAME CHECK...: ends the node and shows its log if the check never passes.
await() {
  local deadline=$((SECONDS + 180))
  until "${@:3}"; do
    if ! is_running "$1/$2.pid" || ((SECONDS > deadline)); then
      end_node "$1" KILL
      tail -n 20 "$1/$2.log" >&2
      fail 1 "${1##*/} did not start; see $1/$2.log"
    fi
    sleep 0.1
  done
}

# start_node FOLDER EPMD COMMAND...: does nothing if the node is running.
start_node() {
  local file
  is_running "$1/server.pid" && return
  end_process "$1/epmd.pid" TERM
  for file in "$1"/*.port; do
    if is_listening "$(<"$file")"; then fail 1 "port $(<"$file") is taken; free it, or remove $1"; fi
  done
  ERL_EPMD_PORT=$(<"$1/epmd.port")
  export ERL_EPMD_PORT
  cd "$1" || exit 1
  launch "$1" epmd "$2"
  await "$1" epmd is_listening "$ERL_EPMD_PORT"
  HOME=$1 launch "$1" server "${@:3}"
}
