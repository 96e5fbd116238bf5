#include "net/web_client.hpp"

#include <curl/curl.h>
#include <netdb.h>

#include <array>
#include <stdexcept>
#include <utility>

#include "model/text.hpp"
#include "net/page_text.hpp"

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

std::string next_link_in(std::string_view links) {
  for (take_until(links, '<'); !links.empty();) {
    const std::string_view link = take_until(links, '>');
    const std::string parameters = replaced(ascii_lower(take_until(links, '<')), "\"", "");
    if (parameters.find("rel=next") != std::string::npos) return std::string(link);
  }
  return {};
}

class WebClient::Transfer {
 public:
  Transfer(std::size_t tag, const WebRequest& request, const Rules& rules, Objection more, CURLM* multi)
      : rules_(rules),
        more_(std::move(more)),
        wants_certificate_(request.wants_certificate),
        multi_(multi),
        reply_{.tag = tag} {
    for (const auto& header : request.headers) {
      curl_slist* const longer = curl_slist_append(headers_.get(), header.c_str());
      if (longer == nullptr) throw std::bad_alloc();
      if (!headers_) headers_.reset(longer);
    }
    set(CURLOPT_URL, request.url.text.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    // The environment has no say in either.
    set(CURLOPT_PROXY, rules.proxy.c_str());
    set(CURLOPT_NOPROXY, "");
    if (!rules.ca_file.empty()) set(CURLOPT_CAINFO, rules.ca_file.c_str());
    if (more_ || rules.sends_once) set(CURLOPT_FRESH_CONNECT, 1L), set(CURLOPT_FORBID_REUSE, 1L);
    if (wants_certificate_) ask_for_certificate();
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
  std::size_t tag() const { return reply_.tag; }

  std::string objection_behind_proxy(const Host& host) const {
    if (host.name == "localhost" || host.name.ends_with(".localhost"))
      return objection_to({"127.0.0.1", true});
    return host.is_address ? objection_to(host) : "";
  }

  WebReply finish(CURLcode result) {
    if (result != CURLE_OK && !reply_.cut) {
      const bool refused = !objection_.empty() && !admitted_;
      reply_.failure = refused ? objection_ : curl_easy_strerror(result);
      reply_.has_no_host = result == CURLE_COULDNT_RESOLVE_HOST;
      reply_.has_no_proxy = !refused && !rules_.proxy.empty() &&
                            (result == CURLE_COULDNT_RESOLVE_PROXY || result == CURLE_COULDNT_CONNECT);
      if (reply_.has_no_proxy) reply_.failure = "the proxy cannot be reached";
      reply_.may_pass = !refused && result != CURLE_PEER_FAILED_VERIFICATION && result != CURLE_URL_MALFORMAT;
      return std::move(reply_);
    }
    if (wants_certificate_) return reply_.body = certificate(), std::move(reply_);
    reply_.status = static_cast<int>(get<long>(CURLINFO_RESPONSE_CODE));
    const char* const media_type = get<char*>(CURLINFO_CONTENT_TYPE);
    reply_.body = page_as_utf8(std::move(reply_.body), media_type == nullptr ? "" : media_type);
    reply_.retry_after = std::chrono::seconds(get<curl_off_t>(CURLINFO_RETRY_AFTER));
    if (reply_.retry_after.count() == 0)
      reply_.retry_after =
          std::chrono::seconds(std::strtoll(header("X-Rate-Limit-Reset-After").c_str(), nullptr, 10));
    reply_.next_link = next_link_in(header("Link"));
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

  std::string header(const char* name) const {
    std::string values;
    curl_header* found = nullptr;
    for (std::size_t index = 0;
         curl_easy_header(handle(), name, index, CURLH_HEADER, -1, &found) == CURLHE_OK; ++index)
      values.append(found->value).append(",");
    return values;
  }

  void ask_for_certificate() {
    for (const CURLoption option : {CURLOPT_CONNECT_ONLY, CURLOPT_CERTINFO}) set(option, 1L);
    // A session that is taken up again shows no certificate.
    for (const CURLoption option :
         {CURLOPT_SSL_VERIFYPEER, CURLOPT_SSL_VERIFYHOST, CURLOPT_SSL_SESSIONID_CACHE})
      set(option, 0L);
    // They would be read for nothing.
    for (const CURLoption option : {CURLOPT_CAINFO, CURLOPT_CAPATH})
      set(option, static_cast<const char*>(nullptr));
  }

  std::string certificate() const {
    constexpr std::string_view kMark = "Cert:";
    const auto* chain = get<curl_certinfo*>(CURLINFO_CERTINFO);
    for (const curl_slist* line = chain != nullptr && chain->num_of_certs > 0 ? *chain->certinfo : nullptr;
         line != nullptr; line = line->next) {
      if (const std::string_view text = line->data; text.starts_with(kMark))
        return std::string(text.substr(kMark.size()));
    }
    return {};
  }

  std::string objection_to(const Host& address) const {
    std::string objection = rules_.objection(address);
    return objection.empty() && more_ ? more_(address) : objection;
  }

  // The address is judged here, as a name may resolve to another at each lookup.
  static curl_socket_t open_socket(void* context, curlsocktype /*purpose*/, curl_sockaddr* address) {
    auto& self = *static_cast<Transfer*>(context);
    try {
      const auto host = host_of_socket(*address);
      // The operator has named the proxy, wherever it is.
      if (self.rules_.proxy.empty())
        self.objection_ = host ? self.objection_to(*host) : "its address is not a plain IP address";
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
  Objection more_;
  bool wants_certificate_;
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

std::optional<Url> resolve_link(const Url& base, const std::string& link) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url(curl_url(), curl_url_cleanup);
  char* text = nullptr;
  if (curl_url_set(url.get(), CURLUPART_URL, base.text.c_str(), 0) != CURLUE_OK ||
      curl_url_set(url.get(), CURLUPART_URL, link.c_str(), CURLU_ALLOW_SPACE) != CURLUE_OK ||
      curl_url_get(url.get(), CURLUPART_URL, &text, 0) != CURLUE_OK)
    return std::nullopt;
  return parse_web_url(std::unique_ptr<char, void (*)(void*)>(text, curl_free).get());
}

std::string_view origin_of(const Url& url) {
  return std::string_view(url.text).substr(0, url.text.find('/', url.text.find("://") + 3));
}

WebRequest redirected(WebRequest request, Url to, int status) {
  request.has_left_origin = request.has_left_origin || origin_of(to) != origin_of(request.url);
  if (request.has_left_origin)
    std::erase_if(request.headers,
                  [](const std::string& header) { return !ascii_lower(header).starts_with("accept:"); });
  if (status != 307 && status != 308) request.body.reset();
  request.url = std::move(to);
  return request;
}

WebClient::WebClient(Rules rules) : rules_(std::move(rules)) {
  static const CURLcode library_status = curl_global_init(CURL_GLOBAL_DEFAULT);
  check_curl(library_status);
  multi_.reset(curl_multi_init(), curl_multi_cleanup);
}

WebClient::~WebClient() = default;

void WebClient::start(std::size_t tag, const WebRequest& request, Objection more) {
  auto transfer = std::make_unique<Transfer>(tag, request, rules_, std::move(more), multi_.get());
  if (auto objection = rules_.proxy.empty() ? "" : transfer->objection_behind_proxy(request.url.host);
      !objection.empty())
    return refused_.push_back({.tag = tag, .failure = std::move(objection)});
  CURL* const handle = transfer->handle();
  transfers_.emplace(handle, std::move(transfer));
}

void WebClient::cancel(std::size_t tag) {
  std::erase_if(transfers_, [&](const auto& transfer) { return transfer.second->tag() == tag; });
  std::erase_if(refused_, [&](const WebReply& reply) { return reply.tag == tag; });
}

std::size_t WebClient::in_flight() const { return transfers_.size() + refused_.size(); }

std::vector<WebReply> WebClient::collect(std::chrono::milliseconds longest) {
  int count = 0;
  if (longest.count() > 0)
    check_curl(curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(longest.count()), nullptr));
  check_curl(curl_multi_perform(multi_.get(), &count));
  std::vector<WebReply> replies = std::exchange(refused_, {});
  while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &count)) {
    const auto ended = transfers_.extract(message->easy_handle);
    replies.push_back(ended.mapped()->finish(message->data.result));
  }
  return replies;
}

}  // namespace starflow
