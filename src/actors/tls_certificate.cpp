#include "actors/tls_certificate.hpp"

#include <fmt/core.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "hosts/inquiry.hpp"
#include "model/hash.hpp"
#include "model/host_name.hpp"
#include "model/json.hpp"
#include "model/lookup.hpp"
#include "model/target.hpp"
#include "model/text.hpp"
#include "net/web_options.hpp"

namespace starflow {
namespace {

using Buffer = std::unique_ptr<BIO, int (*)(BIO*)>;

std::string written_by(const std::function<void(BIO*)>& write) {
  const Buffer buffer(BIO_new(BIO_s_mem()), BIO_free);
  write(buffer.get());
  std::string bytes(BIO_ctrl_pending(buffer.get()), '\0');
  BIO_read(buffer.get(), bytes.data(), static_cast<int>(bytes.size()));
  return bytes;
}

std::string name_text(const X509_NAME* name) {
  return printable(written_by([&](BIO* out) {
                     X509_NAME_print_ex(out, name, 0, XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB);
                   }),
                   1000);
}

std::string time_text(const ASN1_TIME* time) {
  std::tm parts{};
  return ASN1_TIME_to_tm(time, &parts) == 1 ? format_time(Millis{1000} * timegm(&parts)) : "";
}

std::string_view bytes_in(const ASN1_STRING* text) {
  return {reinterpret_cast<const char*>(ASN1_STRING_get0_data(text)),
          static_cast<std::size_t>(ASN1_STRING_length(text))};
}

std::vector<std::string> names_in(const X509* certificate) {
  const std::unique_ptr<GENERAL_NAMES, void (*)(GENERAL_NAMES*)> all(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free);
  std::vector<std::string> names;
  for (int i = 0; i < sk_GENERAL_NAME_num(all.get()); ++i) {
    int type = 0;
    const auto* value =
        static_cast<const ASN1_STRING*>(GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(all.get(), i), &type));
    if (type == GEN_DNS) names.push_back(printable(bytes_in(value), 300));
    if (type != GEN_IPADD || (bytes_in(value).size() != 4 && bytes_in(value).size() != 16)) continue;
    AddressRange address{.is_ipv6 = bytes_in(value).size() == 16};
    std::ranges::copy_backward(bytes_in(value), address.first.end());
    names.push_back(address.first_text());
  }
  const X509_NAME* subject = X509_get_subject_name(certificate);
  if (const int common = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
      names.empty() && common >= 0)
    names.push_back(printable(bytes_in(X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, common))), 300));
  return names;
}

class Handshake final : public Inquiry {
 public:
  Handshake(Context& step, int port) : lookup_(step) {
    using enum IndicatorType;
    const Indicator& value = lookup_.value_among({domain, host, url});
    const Document& subject = subject_of(step);
    const auto given = is_target(subject)
                           ? parse_host_and_port(text(subject, "target"), Ipv4Forms::kDottedDecimal)
                           : std::nullopt;
    const std::string name = value.host().value_or(Host()).name;
    url_ = parse_web_url(value.key.starts_with("https://")
                             ? value.key.substr(0, value.key.find('/', 8))
                             : fmt::format("https://{}:{}",
                                           name.find(':') == std::string::npos ? name : '[' + name + ']',
                                           given && given->port ? *given->port : port));
    if (!url_) throw Failure::permanent(name + " is no host to connect to");
    place_ = origin_of(*url_).substr(8);
  }

  std::optional<Question> next() override {
    auto url = std::exchange(url_, std::nullopt);
    if (!url) return std::nullopt;
    return Question{.request = {.url = std::move(*url), .wants_certificate = true}, .is_to_subject = true};
  }

  void take(const WebReply& reply) override {
    if (reply.has_no_proxy) require_reply(reply);
    const Buffer pem(BIO_new_mem_buf(reply.body.data(), static_cast<int>(reply.body.size())), BIO_free);
    const std::unique_ptr<X509, void (*)(X509*)> certificate(
        PEM_read_bio_X509(pem.get(), nullptr, nullptr, nullptr), X509_free);
    if (certificate) return report(certificate.get());
    // Most hosts have none, and that is no fault.
    lookup_.step().event("no-certificate",
                         json::string(fmt::format(
                             "{}: {}", place_, reply.failure.empty() ? "it presents none" : reply.failure)));
  }

 private:
  void report(const X509* certificate) {
    const std::string fingerprint = sha256_hex(written_by([&](BIO* out) { i2d_X509_bio(out, certificate); }));
    const auto names = names_in(certificate);
    lookup_.emit({{"dtype", "certificate"},
                  {"name", name_text(X509_get_subject_name(certificate))},
                  {"issuer", name_text(X509_get_issuer_name(certificate))},
                  {"serial", ascii_lower(written_by([&](BIO* out) {
                     i2a_ASN1_INTEGER(out, X509_get0_serialNumber(certificate));
                   }))},
                  {"fingerprint", fingerprint},
                  {"not_before", time_text(X509_get0_notBefore(certificate))},
                  {"not_after", time_text(X509_get0_notAfter(certificate))},
                  {"names", json::array(names.begin(), names.end())}},
                 fingerprint, "has-certificate");
    for (const std::string& name : names) {
      if (const auto found = parse_indicator(name);
          found && (found->type == IndicatorType::domain || found->type == IndicatorType::host))
        lookup_.link(nullptr, "has-subdomain", &*found);
    }
  }

  Lookup lookup_;
  std::optional<Url> url_;
  std::string place_;
};

struct CertificateReader final : WebService {
  explicit CertificateReader(const ActorOptions& options)
      : WebService(web_rules(options, 1)), port(options.whole("port", 443, 1, 65535)) {}
  std::unique_ptr<Inquiry> begin(Context& step) override { return std::make_unique<Handshake>(step, port); }
  int port;
};

}  // namespace

LocalActor tls_certificate() {
  LocalActor actor({.name = "tls-certificate",
                    .on = {"new.domain", "new.host"},
                    .enabled = false,
                    .concurrency = 32,
                    .timeout = std::chrono::seconds(10)},
                   Contacts::subject);
  actor.web = {.open = [](const Document& values, const std::string& /*key*/) {
    const ActorOptions options(values, "tls-certificate");
    options.allow_only({"port", "allow_private", "proxy"});
    return std::make_unique<CertificateReader>(options);
  }};
  actor.is_on_the_web = true;
  return actor;
}

}  // namespace starflow
