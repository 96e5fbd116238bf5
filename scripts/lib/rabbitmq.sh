# shellcheck shell=bash
# RabbitMQ for scripts/services. Each function takes the node's folder.

# Sets `rabbitmq_server`, and the environment that the server and rabbitmqctl share.
select_rabbitmq() {
  rabbitmq_server=/usr/lib/rabbitmq/bin/rabbitmq-server
  if [[ -f $1/program ]]; then rabbitmq_server=$(<"$1/program"); fi
  rabbitmq_server=$(realpath -ms "${RABBITMQ_SERVER:-$rabbitmq_server}")
  [[ -x $rabbitmq_server ]] ||
    fail 4 "$rabbitmq_server is missing: install the rabbitmq-server package, or set RABBITMQ_SERVER"
  # A conda build keeps its own Erlang beside the server.
  PATH=${rabbitmq_server%/*}:$PATH
  export RABBITMQ_NODENAME=starflow@localhost RABBITMQ_CONF_ENV_FILE=$1/rabbitmq-env.conf
  export RABBITMQ_CONFIG_FILE=$1/rabbitmq.conf RABBITMQ_ADVANCED_CONFIG_FILE=$1/advanced.config
  export RABBITMQ_MNESIA_BASE=$1/data RABBITMQ_LOG_BASE=$1/log RABBITMQ_ENABLED_PLUGINS_FILE=$1/plugins
  export ERL_FLAGS="$ERL_FLAGS -kernel inet_dist_use_interface {127,0,0,1}"
}

start_rabbitmq() {
  select_rabbitmq "$1"
  prepare_folder "$1"
  echo "$rabbitmq_server" >"$1/program"
  echo '[].' >"$1/plugins"
  cat >"$1/rabbitmq.conf" <<END
listeners.tcp.default = 127.0.0.1:$(<"$1/client.port")
default_user = starflow
default_pass = $(<"$1/password")
${STARFLOW_RABBITMQ_CONF:-}
END
  # RUNNING_UNDER_SYSTEMD makes the start script become the Erlang VM, so that signals reach it.
  RABBITMQ_DIST_PORT=$(<"$1/distribution.port") RUNNING_UNDER_SYSTEMD=true \
    start_node "$1" epmd "$rabbitmq_server"
  await "$1" server is_listening "$(<"$1/client.port")"
}

run_rabbitmqctl() {
  is_running "$1/server.pid" || fail 1 "rabbitmq is not running in $1"
  select_rabbitmq "$1"
  HOME=$1 ERL_EPMD_PORT=$(<"$1/epmd.port") LC_ALL=C.UTF-8 "${rabbitmq_server%/*}/rabbitmqctl" "${@:2}"
}

rabbitmq_variable() {
  echo "STARFLOW_TEST_AMQP_URL=amqp://starflow:$(<"$1/password")@127.0.0.1:$(<"$1/client.port")"
}
