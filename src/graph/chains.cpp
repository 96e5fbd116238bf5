#include <limits>

#include "graph/ancestry.hpp"

namespace starflow {
namespace {

constexpr std::size_t kNoWay = std::numeric_limits<std::size_t>::max();
// For the chains after the first, together.
constexpr std::size_t kMostChainLinks = 20'000;
constexpr std::size_t kMostTries = 1'000'000;

// Lists the chains of each length in turn. It goes up a link only if a start is near enough from there.
class ChainLister {
 public:
  ChainLister(const Ancestry& ancestry, bool from_missing)
      : nodes_(ancestry.nodes()), from_missing_(from_missing), distances_(nodes_.size(), kNoWay) {
    std::vector<std::vector<std::size_t>> below(nodes_.size());
    std::vector<std::size_t> queue;
    for (std::size_t place = 0; place < nodes_.size(); ++place) {
      for (const auto& link : nodes_[place].links) below[link.source].push_back(place);
      if (is_start(place)) distances_[queue.emplace_back(place)] = 0;
    }
    for (std::size_t next = 0; next < queue.size(); ++next) {
      for (const std::size_t place : below[queue[next]]) {
        if (distances_[place] == kNoWay) distances_[queue.emplace_back(place)] = distances_[queue[next]] + 1;
      }
    }
  }

  Chains list() {
    if (is_start(0)) add_chain({}, 0);
    for (std::size_t length = std::max<std::size_t>(distances_[0], 1); length != kNoWay && !chains_.has_more;)
      length = list_of_length(length);
    return std::move(chains_);
  }

 private:
  struct Frame {
    std::size_t place = 0;
    /// How many of its links have been tried.
    std::size_t tried = 0;
  };

  bool is_start(std::size_t place) const {
    return from_missing_ ? !nodes_[place].is_stored : nodes_[place].is_root;
  }

  // Returns the next length that may have any.
  std::size_t list_of_length(std::size_t length) {
    std::size_t next_length = kNoWay;
    std::vector<bool> on_path(nodes_.size());
    on_path[0] = true;
    for (std::vector<Frame> path(1); !path.empty() && !chains_.has_more;) {
      Frame& top = path.back();
      if (top.tried == nodes_[top.place].links.size()) {
        on_path[top.place] = false;
        path.pop_back();
        continue;
      }
      const std::size_t source = nodes_[top.place].links[top.tried++].source;
      chains_.has_more = ++tries_ > kMostTries;
      if (on_path[source] || distances_[source] == kNoWay) continue;
      if (const std::size_t least = path.size() + distances_[source]; least > length) {
        next_length = std::min(next_length, least);
      } else if (!is_start(source)) {
        on_path[source] = true;
        path.push_back({source});
      } else if (least == length) {
        add_chain(path, source);
      }
    }
    return next_length;
  }

  void add_chain(const std::vector<Frame>& path, std::size_t start) {
    if (!chains_.listed.empty()) links_ += path.size();
    if (chains_.listed.size() == kMostChains || links_ > kMostChainLinks)
      return void(chains_.has_more = true);
    const auto or_null = [](const std::string& text) {
      return text.empty() ? json::value() : json::value(text);
    };
    json::array links;
    for (auto frame = path.rbegin(); frame != path.rend(); ++frame) {
      const Ancestry::Link& link = nodes_[frame->place].links[frame->tried - 1];
      Document described{{"source", nodes_[link.source].id},
                         {"target", nodes_[frame->place].id},
                         {"predicate", or_null(link.predicate)},
                         {"actor", or_null(link.actor)},
                         {"trace_id", or_null(link.trace_id)}};
      for (const auto& member : link.place) described[member.key()] = member.value();
      links.emplace_back(std::move(described));
    }
    Document chain{{"root_id", nodes_[start].id}, {"links", std::move(links)}};
    if (!nodes_[start].file_name.empty()) chain["file"] = nodes_[start].file_name;
    if (!nodes_[start].target.empty()) chain["target"] = nodes_[start].target;
    if (from_missing_) chain["missing"] = true;
    chains_.listed.emplace_back(std::move(chain));
  }

  const std::deque<Ancestry::Node>& nodes_;
  bool from_missing_;
  /// From the nearest start.
  std::vector<std::size_t> distances_;
  std::size_t tries_ = 0;
  std::size_t links_ = 0;
  Chains chains_;
};

}  // namespace

Chains shortest_chains(const Ancestry& ancestry) {
  Chains chains = ChainLister(ancestry, false).list();
  if (chains.listed.empty()) chains = ChainLister(ancestry, true).list();
  chains.has_more = chains.has_more || ancestry.is_partial();
  return chains;
}

}  // namespace starflow
