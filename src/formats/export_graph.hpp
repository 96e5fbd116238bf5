// Documents as a graph, in any notation: relations are the edges, and all else the nodes.
#pragma once

#include <memory>

#include "formats/export_pass.hpp"

namespace starflow {

/// Ids are legible, short and distinct. Each node is written once, and before any edge that ends at it.
class GraphNotation {
 public:
  struct Edge {
    std::string id;
    std::string source;
    std::string target;
  };

  virtual ~GraphNotation() = default;
  /// `document` is null for the end of an edge that is not stored, or that the filter leaves out.
  virtual void node(std::string_view id, std::string_view label, const Document* document,
                    std::string& out) = 0;
  virtual void edge(const Edge& edge, const Document& relation, std::string& out) = 0;
};

/// A relation that names both its ends. Any other is shown as a node.
bool is_edge(const Document& document);
/// A dtype or a query chooses the nodes, and the edges between them come with them.
DocumentFilter edge_filter(DocumentFilter filter);

/// The nodes, the edges, and then `ending`.
std::vector<ExportPass> graph_passes(const DocumentFilter& filter, std::shared_ptr<GraphNotation> notation,
                                     std::string_view ending);

}  // namespace starflow
