#include "items/item.hpp"

#include <array>

#include "model/envelope.hpp"
#include "model/fields.hpp"
#include "ports/store.hpp"

namespace starflow {
namespace {

constexpr std::array<std::string_view, 6> kModeNames = {"insert", "keyed",  "patch",
                                                        "event",  "notice", "ensure"};
constexpr std::array<std::string_view, 4> kSenderNames = {"outside", "worker", "", "import"};
constexpr std::array<std::string_view, 3> kExpansionNames = {"", "always", "never"};

}  // namespace

Document Item::to_json() const {
  FieldWriter out;
  out("mode", kModeNames.at(static_cast<std::size_t>(mode)));
  out("to", addressee);
  out.body.emplace("document", document);
  // A step says the rest about its outputs.
  if (sender == Sender::step) return std::move(out.body);
  out("from", kSenderNames.at(static_cast<std::size_t>(sender)));
  out("expansion", kExpansionNames.at(static_cast<std::size_t>(expansion)));
  if (lineage) out.body.emplace("lineage", lineage->to_json());
  out("anchor", anchor);
  out("routed", routed);
  out("key_name", key_name);
  if (base_rev) out.body.emplace("base_rev", *base_rev);
  out("exchange", source.exchange);
  out("key", source.key);
  return std::move(out.body);
}

Item Item::from_json(Document body) {
  Item item{.mode = enum_named<Mode>(kModeNames, string_at(body, "mode")),
            .sender = enum_named<Sender>(kSenderNames, string_at(body, "from")),
            .document = std::move(body.at("document").as_object()),
            .anchor = text_at(body, "anchor"),
            .addressee = text_at(body, "to"),
            .routed = flag_at(body, "routed"),
            .expansion = enum_named<Expansion>(kExpansionNames, string_at(body, "expansion")),
            .key_name = text_at(body, "key_name"),
            .source = {.exchange = text_at(body, "exchange"), .key = text_at(body, "key")}};
  if (body.contains("base_rev")) item.base_rev = string_at(body, "base_rev");
  if (body.contains("lineage"))
    item.lineage = std::make_shared<Lineage>(Lineage::from_json(object_at(body, "lineage")));
  return item;
}

void prepare(Preparer preparer, Item& item) {
  // It is held beside the document, and no bound counts it.
  constexpr std::size_t kLargestPrepared = 16'384;
  if (preparer != nullptr && (item.mode == Mode::insert || item.mode == Mode::keyed) &&
      footprint(item.document) <= kLargestPrepared)
    item.prepared = preparer(Table::documents, id_of(item.document), item.document);
}

std::size_t count_fitting(Store& store, std::span<const Item> items) {
  std::vector<std::string> ids;
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < items.size(); ++place) {
    if (items[place].mode != Mode::patch) continue;
    ids.emplace_back(id_of(items[place].document));
    places.push_back(place);
  }
  // A few of the largest do no harm, and are not worth a reading.
  constexpr std::size_t kAlwaysFit = 2;
  const std::size_t fitting =
      ids.size() <= kAlwaysFit ? ids.size() : store.count_fitting(Table::documents, ids);
  return fitting == ids.size() ? items.size() : places[fitting];
}

}  // namespace starflow
