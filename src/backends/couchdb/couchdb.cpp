#include "backends/couchdb/couchdb.hpp"

#include "backends/couchdb/changes.hpp"
#include "backends/couchdb/compaction.hpp"
#include "backends/couchdb/finding.hpp"
#include "backends/couchdb/format.hpp"
#include "backends/couchdb/listing.hpp"
#include "backends/couchdb/parts.hpp"
#include "backends/couchdb/reads.hpp"
#include "backends/couchdb/server.hpp"
#include "backends/couchdb/setup.hpp"
#include "backends/couchdb/writes.hpp"

namespace starflow {
namespace {

class CouchStore final : public Store {
 public:
  explicit CouchStore(const CouchOptions& options)
      : databases_(options.database),
        session_(couchdb::parse_endpoint(options.url), options.ca_file),
        server_(session_, databases_) {
    couchdb::set_up(session_, databases_);
  }

  std::vector<std::optional<Record>> get(Table table, std::span<const std::string> ids) override {
    return couchdb::read_records(server_, table, ids);
  }
  std::size_t count_fitting(Table table, std::span<const std::string> ids) override {
    return couchdb::count_fitting(server_, table, ids);
  }
  std::vector<Written> put(Table table, std::span<const Write> writes) override {
    return couchdb::write_records(server_, table, writes);
  }
  Page list(const Query& query) override { return couchdb::read_page(server_, query); }
  void find(Table table, By by, std::span<const std::string> keys, const IdVisitor& visit) override {
    couchdb::find_ids(server_, table, by, keys, visit);
  }
  std::vector<std::string> lists(Table table) override { return couchdb::read_lists(server_, table); }
  Changes changes(Table table, const std::string& after, std::size_t limit) override {
    return couchdb::read_changes(server_, table, after, limit);
  }
  std::vector<Counts> tally(std::span<const std::string> traces) override {
    return couchdb::read_tallies(server_, traces);
  }
  bool outdated() override { return couchdb::is_outdated(server_); }
  void upgrade(const std::function<void()>& rewrite) override {
    couchdb::write_format(server_, /*upgrading=*/true);
    rewrite();
    couchdb::write_format(server_, /*upgrading=*/false);
  }
  void tidy() override { couchdb::drop_unused_parts(server_); }
  Compaction compact() override { return couchdb::compact(server_); }
  bool ready() override { return server_.ready(); }

 private:
  couchdb::Databases databases_;
  couchdb::Session session_;
  couchdb::Server server_;
};

}  // namespace

std::unique_ptr<Store> open_couchdb(const CouchOptions& options) {
  return std::make_unique<CouchStore>(options);
}

StoreState look_at_couchdb(const CouchOptions& options) {
  couchdb::Session session(couchdb::parse_endpoint(options.url), options.ca_file);
  return couchdb::look_at(session, couchdb::Databases(options.database));
}

std::string couchdb_url_without_password(const std::string& url) {
  return couchdb::parse_endpoint(url).shown;
}

}  // namespace starflow
