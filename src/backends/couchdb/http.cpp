#include "backends/couchdb/http.hpp"

#include <curl/curl.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <array>

#include "model/error.hpp"
#include "model/json.hpp"
#include "model/text.hpp"

namespace starflow::couchdb {
namespace {

constexpr std::size_t kMostIdleHandles = 16;
constexpr std::size_t kLargestBufferedReply = std::size_t{64} << 20U;
constexpr long kConnectMillis = 10'000;
// Shorter than servers keep an idle connection, so that a write seldom meets one that is being closed.
constexpr long kIdleSeconds = 30;

struct Transfer {
  CURL* curl = nullptr;
  const Request* request = nullptr;
  Reply reply;
  int sends = 0;
  bool had_enough = false;
  std::exception_ptr failure;
  std::array<char, CURL_ERROR_SIZE> error{};
};

std::size_t on_reply_bytes(char* bytes, std::size_t /*one*/, std::size_t size, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  curl_easy_getinfo(transfer.curl, CURLINFO_RESPONSE_CODE, &transfer.reply.status);
  try {
    if (transfer.request->sink && transfer.reply.status == 200) {
      transfer.had_enough = !transfer.request->sink({bytes, size});
      return transfer.had_enough ? 0 : size;
    }
    return transfer.reply.body.append(bytes, size).size() > kLargestBufferedReply ? 0 : size;
  } catch (...) {
    transfer.failure = std::current_exception();
    return 0;
  }
}

// libcurl sends a request again, unasked, when a reused connection dies before the reply.
int before_sending(void* context, char* /*ip*/, char* /*local_ip*/, int /*port*/, int /*local_port*/) {
  auto& transfer = *static_cast<Transfer*>(context);
  return ++transfer.sends > 1 && transfer.request->is_write ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

curl_socket_t open_private_socket(void* /*context*/, curlsocktype /*purpose*/, curl_sockaddr* address) {
  return ::socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

const curl_slist* fixed_headers() {
  static const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(curl_slist_append(curl_slist_append(nullptr, "Content-Type: application/json"),
                                          "Accept: application/json"),
                        "Expect:"),
      &curl_slist_free_all);
  return headers.get();
}

std::string session_cookie(CURL* curl) {
  curl_header* header = nullptr;
  for (std::size_t index = 0;
       curl_easy_header(curl, "Set-Cookie", index, CURLH_HEADER, -1, &header) == CURLHE_OK; ++index) {
    const std::string_view value = header->value;
    if (value.starts_with("AuthSession=")) return std::string(value.substr(0, value.find(';')));
  }
  return {};
}

[[noreturn]] void throw_no_reply(const Endpoint& endpoint, const Transfer& transfer, CURLcode code) {
  auto cause = NoReply::Cause::network;
  if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE)
    cause = NoReply::Cause::certificate;
  if (code == CURLE_OPERATION_TIMEDOUT && transfer.sends > 0) cause = NoReply::Cause::slow;
  const char* why = transfer.error[0] != 0 ? transfer.error.data() : curl_easy_strerror(code);
  if (code == CURLE_ABORTED_BY_CALLBACK) why = "the connection was lost";
  throw NoReply(fmt::format("no reply from CouchDB at {}: {}", endpoint.shown, printable(why, 300)), cause);
}

}  // namespace

std::string Reply::error() const {
  try {
    const auto object = parse_object(body);
    if (!object.contains("error")) return {};
    return printable(fmt::format("{}: {}", string_at(object, "error"), string_at(object, "reason")), 300);
  } catch (const Invalid&) {
    return {};
  }
}

std::string Reply::describe() const {
  const auto said = error();
  return said.empty() ? fmt::format("HTTP {}", status) : fmt::format("HTTP {}, {}", status, said);
}

Http::Http(Endpoint endpoint, std::string ca_file)
    : endpoint_(std::move(endpoint)), ca_file_(std::move(ca_file)) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (started != CURLE_OK)
    throw UsageError(fmt::format("libcurl cannot start: {}", curl_easy_strerror(started)));
}

Http::Handle Http::take_handle() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) {
    Handle handle(curl_easy_init(), &curl_easy_cleanup);
    if (!handle) throw std::bad_alloc();
    return handle;
  }
  auto handle = std::move(idle_.back());
  idle_.pop_back();
  return handle;
}

void Http::keep_handle(Handle handle) {
  curl_easy_reset(handle.get());
  const std::lock_guard lock(mutex_);
  if (idle_.size() < kMostIdleHandles) idle_.push_back(std::move(handle));
}

void Http::set_connection_options(void* curl) const {
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, kConnectMillis);
  curl_easy_setopt(curl, CURLOPT_MAXAGE_CONN, kIdleSeconds);
  curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, &open_private_socket);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, fixed_headers());
  if (endpoint_.is_loopback) curl_easy_setopt(curl, CURLOPT_PROXY, "");
  if (!ca_file_.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file_.c_str());
    curl_easy_setopt(curl, CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }
}

Reply Http::send(const Request& request, const std::string& cookie) {
  Transfer transfer{.request = &request};
  auto handle = take_handle();
  CURL* curl = transfer.curl = handle.get();
  set_connection_options(curl);

  auto url = endpoint_.base;
  if (!request.database.empty()) url += percent_encoded(request.database);
  url += request.path;
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout));
  if (!request.body.empty()) {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
  }
  if (request.with_password && !endpoint_.user.empty()) {
    curl_easy_setopt(curl, CURLOPT_USERNAME, endpoint_.user.c_str());
    curl_easy_setopt(curl, CURLOPT_PASSWORD, endpoint_.password.c_str());
  }
  if (!cookie.empty()) curl_easy_setopt(curl, CURLOPT_COOKIE, cookie.c_str());
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer.error.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, &on_reply_bytes);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, &before_sending);
  curl_easy_setopt(curl, CURLOPT_PREREQDATA, &transfer);

  const CURLcode code = curl_easy_perform(curl);
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (code != CURLE_OK && !transfer.had_enough) throw_no_reply(endpoint_, transfer, code);
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &transfer.reply.status);
  transfer.reply.cookie = session_cookie(curl);
  keep_handle(std::move(handle));
  return std::move(transfer.reply);
}

}  // namespace starflow::couchdb
