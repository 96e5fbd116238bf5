#include "actors/web_client.hpp"

#include <curl/curl.h>
#include <netdb.h>

#include <array>
#include <stdexcept>

#include "actors/page_text.hpp"

namespace starflow {
namespace {

void check_curl(CURLcode code) {
  if (code != CURLE_OK) throw std::runtime_error(std::string("libcurl: ") + curl_easy_strerror(code));
}

void check_curl(CURLMcode code) {
  if (code != CURLM_OK) throw std::runtime_error(std::string("libcurl: ") + curl_multi_strerror(code));
}

std::optional<Host> host_of_socket(const curl_sockaddr& address) {
  std::array<char, NI_MAXHOST> name{};
  if (getnameinfo(&address.addr, address.addrlen, name.data(), name.size(), nullptr, 0, NI_NUMERICHOST) != 0)
    return std::nullopt;
  return parse_host(name.data());
}

}  // namespace

class WebClient::Transfer {
 public:
  Transfer(std::size_t tag, const WebRequest& request, const Rules& rules, CURLM* multi)
      : rules_(rules), multi_(multi), reply_{.tag = tag} {
    for (const auto& header : request.headers) {
      curl_slist* const longer = curl_slist_append(headers_.get(), header.c_str());
      if (longer == nullptr) throw std::bad_alloc();
      if (!headers_) headers_.reset(longer);
    }
    set(CURLOPT_URL, request.url.text.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_PROXY, "");
    set(CURLOPT_NOSIGNAL, 1L);
    // Else giving up would wait for a name lookup under way.
    set(CURLOPT_QUICK_EXIT, 1L);
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(rules.timeout.count()));
    set(CURLOPT_USERAGENT, rules.user_agent.c_str());
    set(CURLOPT_ACCEPT_ENCODING, "");
    set(CURLOPT_HTTPHEADER, headers_.get());
    set(CURLOPT_OPENSOCKETFUNCTION, &open_socket);
    set(CURLOPT_OPENSOCKETDATA, this);
    set(CURLOPT_WRITEFUNCTION, &take_bytes);
    set(CURLOPT_WRITEDATA, this);
    if (request.body) {
      set(CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body->size()));
      set(CURLOPT_COPYPOSTFIELDS, request.body->c_str());
    }
    check_curl(curl_multi_add_handle(multi_, handle()));
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { curl_multi_remove_handle(multi_, handle()); }

  CURL* handle() const { return easy_.get(); }

  WebReply finish(CURLcode result) {
    if (result != CURLE_OK && !reply_.cut) {
      const bool refused = !objection_.empty() && !admitted_;
      reply_.failure = refused ? objection_ : curl_easy_strerror(result);
      reply_.has_no_host = result == CURLE_COULDNT_RESOLVE_HOST;
      reply_.may_pass = !refused && result != CURLE_PEER_FAILED_VERIFICATION && result != CURLE_URL_MALFORMAT;
      return std::move(reply_);
    }
    reply_.status = static_cast<int>(get<long>(CURLINFO_RESPONSE_CODE));
    const char* const media_type = get<char*>(CURLINFO_CONTENT_TYPE);
    reply_.body = page_as_utf8(std::move(reply_.body), media_type == nullptr ? "" : media_type);
    reply_.retry_after = std::chrono::seconds(get<curl_off_t>(CURLINFO_RETRY_AFTER));
    if (const char* location = get<char*>(CURLINFO_REDIRECT_URL)) reply_.location = location;
    return std::move(reply_);
  }

 private:
  template <class Value>
  void set(CURLoption option, Value value) {
    check_curl(curl_easy_setopt(handle(), option, value));
  }

  template <class Value>
  Value get(CURLINFO info) const {
    Value value{};
    check_curl(curl_easy_getinfo(handle(), info, &value));
    return value;
  }

  // The address is judged here, as a name may resolve to another at each lookup.
  static curl_socket_t open_socket(void* context, curlsocktype /*purpose*/, curl_sockaddr* address) {
    auto& self = *static_cast<Transfer*>(context);
    try {
      const auto host = host_of_socket(*address);
      self.objection_ = host ? self.rules_.objection(*host) : "its address is not a plain IP address";
    } catch (const std::exception& error) {
      self.objection_ = error.what();
    }
    if (!self.objection_.empty()) return CURL_SOCKET_BAD;
    self.admitted_ = true;
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
  }

  static std::size_t take_bytes(char* bytes, std::size_t /*one*/, std::size_t size, void* context) {
    auto& self = *static_cast<Transfer*>(context);
    const std::size_t taken = std::min(size, self.rules_.max_reply_bytes - self.reply_.body.size());
    self.reply_.body.append(bytes, taken);
    self.reply_.cut = self.reply_.cut || taken < size;
    return taken;
  }

  const Rules& rules_;
  CURLM* multi_;
  WebReply reply_;
  std::string objection_;
  bool admitted_ = false;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, void (*)(CURL*)> easy_{curl_easy_init(), curl_easy_cleanup};
};

std::optional<Url> parse_web_url(std::string_view text) {
  auto url = parse_url(text);
  if (url && !url->text.starts_with("http://") && !url->text.starts_with("https://")) url.reset();
  return url;
}

WebClient::WebClient(Rules rules) : rules_(std::move(rules)) {
  static const CURLcode library_status = curl_global_init(CURL_GLOBAL_DEFAULT);
  check_curl(library_status);
  multi_.reset(curl_multi_init(), curl_multi_cleanup);
}

WebClient::~WebClient() = default;

void WebClient::start(std::size_t tag, const WebRequest& request) {
  auto transfer = std::make_unique<Transfer>(tag, request, rules_, multi_.get());
  CURL* const handle = transfer->handle();
  transfers_.emplace(handle, std::move(transfer));
}

std::size_t WebClient::in_flight() const { return transfers_.size(); }

std::vector<WebReply> WebClient::collect(std::chrono::milliseconds longest) {
  int count = 0;
  check_curl(curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(longest.count()), nullptr));
  check_curl(curl_multi_perform(multi_.get(), &count));
  std::vector<WebReply> replies;
  while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &count)) {
    const auto ended = transfers_.extract(message->easy_handle);
    replies.push_back(ended.mapped()->finish(message->data.result));
  }
  return replies;
}

}  // namespace starflow
