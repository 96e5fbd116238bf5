// The store on CouchDB 3.x.
#pragma once

#include <memory>
#include <string>

#include "ports/store.hpp"

namespace starflow {

struct CouchOptions {
  /// http[s]://[user:password@]host[:port][/path]
  std::string url;
  /// Holds the documents. Events are in "<database>-event-source", all else in "<database>-starflow".
  std::string database = "starintel";
  /// Trusted in place of the system's certificate authorities.
  std::string ca_file;
};

/// Connects, and makes the databases that are missing. Throws UsageError.
///
/// One departure from the port: CouchDB takes any well-formed revision for an id that it has never held.
std::unique_ptr<Store> open_couchdb(const CouchOptions& options);

/// Makes and upgrades nothing. Throws UsageError.
StoreState look_at_couchdb(const CouchOptions& options);

/// For the log. Throws UsageError if it is no CouchDB URL.
std::string couchdb_url_without_password(const std::string& url);

}  // namespace starflow
