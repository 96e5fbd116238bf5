#include "actors/geoip.hpp"

#include <fmt/core.h>
#include <maxminddb.h>

#include <cstring>
#include <list>

#include "actors/shared_state.hpp"
#include "model/actor_options.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/lookup.hpp"

namespace starflow {
namespace {

struct GeoField {
  std::string_view name;
  std::array<const char*, 5> path;
};

// As GeoLite2, GeoIP2 and DB-IP lay them out.
constexpr auto kGeoFields =
    std::to_array<GeoField>({{"asn", {"autonomous_system_number"}},
                             {"asn", {"traits", "autonomous_system_number"}},
                             {"organization", {"autonomous_system_organization"}},
                             {"organization", {"traits", "autonomous_system_organization"}},
                             {"country", {"country", "iso_code"}},
                             {"country_name", {"country", "names", "en"}},
                             {"region", {"subdivisions", "0", "names", "en"}},
                             {"city", {"city", "names", "en"}},
                             {"latitude", {"location", "latitude"}},
                             {"longitude", {"location", "longitude"}},
                             {"accuracy_km", {"location", "accuracy_radius"}}});

// NOLINTBEGIN(cppcoreguidelines-pro-type-union-access): the library's own type
json::value value_in(const MMDB_entry_data_s& data) {
  switch (data.has_data ? data.type : 0) {
    case MMDB_DATA_TYPE_UTF8_STRING:
      return json::string(as_utf8({data.utf8_string, data.data_size}));
    case MMDB_DATA_TYPE_DOUBLE:
      return data.double_value;
    case MMDB_DATA_TYPE_FLOAT:
      return data.float_value;
    case MMDB_DATA_TYPE_UINT16:
      return std::int64_t{data.uint16};
    case MMDB_DATA_TYPE_UINT32:
      return std::int64_t{data.uint32};
    default:
      return nullptr;
  }
}
// NOLINTEND(cppcoreguidelines-pro-type-union-access)

class AddressDatabase {
 public:
  explicit AddressDatabase(const std::string& path) : path_(path) {
    const int status = MMDB_open(path.c_str(), MMDB_MODE_MMAP, &database_);
    if (status == MMDB_FILE_OPEN_ERROR)
      throw UsageError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
    if (status != MMDB_SUCCESS)
      throw UsageError(fmt::format("{} is no MMDB file; if it is an archive, unpack it", path));
  }
  AddressDatabase(const AddressDatabase&) = delete;
  AddressDatabase& operator=(const AddressDatabase&) = delete;
  ~AddressDatabase() { MMDB_close(&database_); }

  /// Those that `fields` does not have yet.
  void add_fields(const std::string& address, Document& fields) const {
    int address_status = 0;
    int status = MMDB_SUCCESS;
    MMDB_lookup_result_s found = MMDB_lookup_string(&database_, address.c_str(), &address_status, &status);
    if (status != MMDB_SUCCESS && status != MMDB_IPV6_LOOKUP_IN_IPV4_DATABASE_ERROR)
      throw Failure::permanent(fmt::format("{} is damaged: {}", path_, MMDB_strerror(status)));
    if (!found.found_entry) return;
    for (const auto& [name, path] : kGeoFields) {
      MMDB_entry_data_s data{};
      if (MMDB_aget_value(&found.entry, &data, path.data()) != MMDB_SUCCESS) continue;
      if (auto value = value_in(data); !value.is_null()) fields.emplace(name, std::move(value));
    }
  }

 private:
  std::string path_;
  MMDB_s database_{};
};

class AddressDatabases {
 public:
  explicit AddressDatabases(const Document& values) {
    const ActorOptions options(values, "geoip");
    options.allow_only({"databases"});
    if (!options.has("databases"))
      options.refuse("databases", R"(given, such as ["GeoLite2-ASN.mmdb", "GeoLite2-City.mmdb"])");
    for (const auto& path : options.words("databases")) databases_.emplace_back(path);
  }

  void look_up(Context& step) const {
    Lookup lookup(step);
    const std::string& address = lookup.value_among({IndicatorType::host}).key;
    Document fields;
    for (const auto& database : databases_) database.add_fields(address, fields);
    if (const std::int64_t number = integer_at(fields, "asn"); number > 0) {
      const Indicator system{IndicatorType::network, fmt::format("AS{}", number)};
      lookup.link(nullptr, "belongs-to-asn", &system);
      if (fields.contains("organization"))
        lookup.set_fields({{"geoip", Document{{"organization", fields.at("organization")}}}}, &system);
    }
    if (!fields.empty()) lookup.set_fields({{"geoip", std::move(fields)}});
  }

 private:
  std::list<AddressDatabase> databases_;
};

}  // namespace

LocalActor geoip() {
  const auto create = [shared = std::make_shared<SharedState<AddressDatabases>>()](const Document& options) {
    return from_function(
        [databases = shared->for_options(options)](Context& step) { databases->look_up(step); })(options);
  };
  LocalActor actor({.name = "geoip", .create = create, .on = {"new.host"}, .enabled = false},
                   Contacts::nobody);
  actor.path_options = {"databases"};
  return actor;
}

}  // namespace starflow
