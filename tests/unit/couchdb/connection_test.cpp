#include <future>

#include "backends/couchdb/endpoint.hpp"
#include "fixture.hpp"
#include "model/error.hpp"
#include "support/loopback_proxy.hpp"
#include "support/scratch_folder.hpp"

namespace starflow::couch_test {
namespace {

using testing::Not;

std::string refusal_of(const CouchOptions& options) {
  try {
    open_couchdb(options);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "it opened";
}

/// Reaches the test server through a proxy, or as a user of its own.
class CouchLink : public Couch {
 protected:
  static constexpr std::string_view kPassword = "s3cret/@ word";

  void SetUp() override {
    Couch::SetUp();
    if (IsSkipped()) return;
    admin = couchdb::parse_endpoint(ScratchCouch::url());
    if (!admin.is_loopback || !admin.base.starts_with("http:"))
      GTEST_SKIP() << "needs plain HTTP on loopback";
    port = std::stoi(admin.base.substr(admin.base.rfind(':') + 1));
  }

  void TearDown() override {
    if (!user_rev.empty()) couch.send("DELETE", "_users", user_path + "?rev=" + user_rev);
  }

  CouchOptions at(int some_port, std::string_view name, std::string_view password,
                  std::string_view scheme = "http") const {
    return {.url = fmt::format("{}://{}:{}@127.0.0.1:{}", scheme, couchdb::percent_encoded(name),
                               couchdb::percent_encoded(password), some_port),
            .database = documents};
  }

  CouchOptions through(const LoopbackProxy& proxy, std::string_view scheme = "http") const {
    return at(proxy.port(), admin.user, admin.password, scheme);
  }

  /// Each call salts the password anew, which ends the user's sessions as their expiry would.
  void save_user(std::string_view password = kPassword) {
    Document body{{"name", user}, {"password", password}, {"type", "user"}, {"roles", json::array()}};
    if (!user_rev.empty()) body["_rev"] = user_rev;
    couchdb::Http http(admin, "");
    const auto log_in = [&] {
      return http.send({.method = "POST",
                        .path = "_session",
                        .body = to_json(Document{{"name", user}, {"password", password}})},
                       "");
    };
    user_rev = string_at(parse_object(couch.send("PUT", "_users", user_path, to_json(body)).body), "rev");
    ASSERT_TRUE(eventually(
        [&] { return http.send({.path = "_session"}, user_cookie).body.find(user) == std::string::npos; }));
    ASSERT_TRUE(eventually([&] { return !(user_cookie = log_in().cookie).empty(); }));
  }

  std::unique_ptr<Store> open_as_user(bool with_public_documents) {
    save_user();
    for (const auto& name : {documents, couch.names.events, couch.names.own}) {
      plant(name, "");
      plant(name, "/_security",
            fmt::format(R"({{"admins": {{"names": ["{}"]}}, "members": {{"roles": [{}]}}}})", user,
                        with_public_documents && name == documents ? "" : "\"_admin\""));
    }
    return open_couchdb(at(port, user, kPassword));
  }

  couchdb::Endpoint admin;
  int port = 0;
  std::string user = "user-" + hash_parts({documents}, 16);
  std::string user_path = "/org.couchdb.user:" + user;
  std::string user_rev;
  std::string user_cookie;
};

TEST(CouchOptions, AreCheckedWithoutShowingThePassword) {
  for (const auto* url : {"", "me:s3cret@127.0.0.1:1", "ftp://me:s3cret@127.0.0.1:1", "http://me:s3cret@",
                          "http://127.0.0.1:1/s3cret@127.0.0.1:1", "http://127.0.0.1:1#s3cret@127.0.0.1:1"}) {
    EXPECT_THAT(refusal_of({.url = url}), AllOf(HasSubstr("URL is not valid"), Not(HasSubstr("s3cret"))))
        << url;
  }
  for (const auto* name : {"", "Upper", "_users", "a b", "a?b"}) {
    EXPECT_THAT(refusal_of({.database = name}), HasSubstr("database name")) << name;
  }
  EXPECT_EQ(couchdb_url_without_password("https://me:s3cret@db.example.org:6984/couch"),
            "https://me@db.example.org:6984/couch");
}

TEST_F(CouchLink, SaysWhatToMendWhenItCannotStart) {
  save_user();
  EXPECT_THAT(refusal_of(at(port, user, "s3cret")),
              AllOf(HasSubstr("check the user and password"), Not(HasSubstr("s3cret"))));
  EXPECT_THAT(refusal_of(at(port, user, kPassword)),
              AllOf(HasSubstr("cannot create the database"), Not(HasSubstr("s3cret"))));
  EXPECT_THAT(refusal_of({.url = ScratchCouch::url() + "/_users"}), HasSubstr("with no database in it"));
  LoopbackProxy proxy(port);
  proxy.set_down(true);
  EXPECT_THAT(refusal_of(at(proxy.port(), user, kPassword)),
              AllOf(HasSubstr("is running"), Not(HasSubstr("s3cret"))));
}

TEST_F(Couch, RefusesANewerFormatAndTouchesNothing) {
  plant(couch.names.own, "");
  plant(couch.names.own, "/format", R"({"version": 3})");
  EXPECT_THAT(refusal_of({.url = ScratchCouch::url(), .database = documents}), HasSubstr("has format 3"));
  EXPECT_EQ(couch.send("GET", documents).status, 404);
}

TEST_F(Couch, SeveralServersStartAtOnce) {
  std::vector<std::future<std::size_t>> servers(4);
  for (auto& server : servers) {
    server = std::async(std::launch::async,
                        [&] { return couch.open()->list({.dtype = "target"}).records.size(); });
  }
  for (auto& server : servers) EXPECT_EQ(server.get(), 0U);
}

TEST_F(Couch, IsNotReadyWithoutItsDatabase) {
  const auto store = couch.open();
  ASSERT_TRUE(couch.send("DELETE", documents).ok());
  EXPECT_THROW(put_one(*store, Table::documents, "a"), Unavailable);
  EXPECT_THROW(get_one(*store, Table::documents, "a"), Unavailable);
  EXPECT_TRUE(put_one(*store, Table::marks, "a").stored());
  EXPECT_FALSE(store->ready());
}

TEST_F(CouchLink, TellsOfAnOutageWhileIdleAndRecovers) {
  LoopbackProxy proxy(port);
  const auto store = open_couchdb(through(proxy));
  EXPECT_TRUE(store->ready());
  EXPECT_EQ(proxy.connections(), 1);

  testing::internal::CaptureStderr();
  proxy.set_down(true);
  EXPECT_TRUE(eventually([&] { return !store->ready(); }));
  EXPECT_THROW(put_one(*store, Table::documents, "a"), Unavailable);
  EXPECT_THROW(get_one(*store, Table::documents, "a"), Unavailable);
  EXPECT_THROW(store->list({.table = Table::intents}), Unavailable);
  EXPECT_THROW(tally_of(*store, "t"), Unavailable);
  proxy.set_down(false);
  EXPECT_TRUE(eventually([&] { return store->ready(); }));
  const auto logged = testing::internal::GetCapturedStderr();
  EXPECT_EQ(std::ranges::count(logged, '\n'), 2) << logged;
  EXPECT_TRUE(put_one(*store, Table::documents, "a").stored());
}

TEST_F(CouchLink, ALostReplyIsAnOutageAndNotAConflict) {
  LoopbackProxy proxy(port);
  const auto store = open_couchdb(through(proxy));
  proxy.lose_next_reply();
  EXPECT_THROW(put_one(*store, Table::documents, "a"), Unavailable);
  EXPECT_TRUE(get_one(*store, Table::documents, "a"));
}

TEST_F(CouchLink, LogsInAgainWhenTheSessionEnds) {
  const auto store = open_as_user(false);
  save_user();
  EXPECT_TRUE(put_one(*store, Table::documents, "a").stored());
  save_user("another");
  EXPECT_THROW(put_one(*store, Table::documents, "b"), Unavailable);
  EXPECT_FALSE(store->ready());
}

TEST_F(CouchLink, AnEndedSessionIsNoRefusalInAPublicDatabase) {
  const auto store = open_as_user(true);
  plant_validator(documents, "function (doc, old, user) { if (!user.name) throw({forbidden: 'log in'}); }");
  save_user();
  EXPECT_TRUE(put_one(*store, Table::documents, "a").stored());
}

TEST_F(CouchLink, VerifiesTheCertificate) {
  const ScratchFolder folder;
  write_test_certificate(folder.path() / "right.pem");
  write_test_certificate(folder.path() / "wrong.pem");
  const LoopbackProxy proxy(port, folder.path() / "right.pem");
  auto options = through(proxy, "https");
  EXPECT_THAT(refusal_of(options), HasSubstr("CA file"));
  for (const auto* file : {"wrong.pem", "missing.pem"}) {
    options.ca_file = folder.path() / file;
    EXPECT_THAT(refusal_of(options), HasSubstr("CA file")) << file;
  }
  options.ca_file = folder.path() / "right.pem";
  EXPECT_TRUE(put_one(*open_couchdb(options), Table::documents, "a").stored());
  options.url.replace(options.url.find("127.0.0.1"), 9, "localhost");
  EXPECT_THAT(refusal_of(options), HasSubstr("check the host name"));
}

}  // namespace
}  // namespace starflow::couch_test
