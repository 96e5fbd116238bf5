#include "cli/feed.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "cli/run.hpp"
#include "formats/reader.hpp"
#include "hosts/mailbox.hpp"
#include "hosts/signal.hpp"
#include "items/arrival.hpp"
#include "items/wire.hpp"
#include "model/envelope.hpp"
#include "model/error.hpp"
#include "model/json.hpp"
#include "model/target.hpp"
#include "ports/log.hpp"
#include "service/targets.hpp"

namespace starflow::cli {
namespace {

constexpr std::size_t kPortionBytes = std::size_t{256} << 10U;
constexpr std::size_t kReadAheadBytes = std::size_t{6} << 20U;
// What an item costs in memory beside its text, in the same measure.
constexpr std::size_t kItemOverhead = 1024;

template <class Element>
void move_to_end(std::vector<Element>& to, std::vector<Element>& from) {
  to.insert(to.end(), std::make_move_iterator(from.begin()), std::make_move_iterator(from.end()));
}

}  // namespace

std::string describe(const Portion::Place& place) {
  if (place.file.empty()) return fmt::format("target {}", place.line);
  return fmt::format("{}:{}", place.file == "-" ? "standard input" : place.file, place.line);
}

// Owns all that it uses, so that it can be left behind in a read that never ends.
class Feed::Reader {
 public:
  Reader(const Arguments& arguments, Settings settings)
      : settings_(std::move(settings)),
        actor_(arguments.value("--actor")),
        dataset_(dataset_from(arguments)),
        inputs_(arguments.values("INPUT")),
        lists_(arguments.values("--targets")) {
    if (actor_.empty() && !lists_.empty()) throw UsageError("--targets needs --actor NAME");
    if (inputs_.empty() && lists_.empty()) {
      throw UsageError(actor_.empty()
                           ? "name a file of documents (- for standard input), or give --actor NAME TARGET"
                           : "--actor needs a target, or --targets FILE");
    }
    for (const auto& path : actor_.empty() ? inputs_ : lists_) check_readable(path);
  }

  void run(Preparer preparer) {
    preparer_ = preparer;
    for (std::size_t i = 0; i < inputs_.size() && !closed_; ++i) {
      if (actor_.empty()) {
        read_file(inputs_[i], &Reader::read_documents);
      } else {
        add_target(inputs_[i], {.line = i + 1});
      }
    }
    for (const auto& path : lists_) read_file(path, &Reader::read_targets);
    flush();
    finished.raise();
    portions.close();
  }

  Mailbox<Portion> portions{kReadAheadBytes};
  Signal finished;

 private:
  void read_file(const std::string& path, void (Reader::*read)(const std::string&)) {
    flush();
    try {
      if (!closed_) (this->*read)(path);
    } catch (const std::exception& error) {
      log::error(fmt::format("{}: {}", path == "-" ? "standard input" : path, error.what()));
      ++portion_.unread;
    }
  }

  // Hands on what is ready before each read that may wait, so that a slow pipe is served as it comes.
  ByteSource source_for(const std::string& path) {
    std::error_code error;
    const bool may_wait = path == "-" || !std::filesystem::is_regular_file(path, error);
    return [this, may_wait, source = open_input(path)](std::span<char> buffer) {
      if (may_wait) flush();
      return source(buffer);
    };
  }

  void read_documents(const std::string& path) {
    DocumentReader reader(source_for(path), settings_.limits);
    for (auto input = reader.next(); input && !closed_; input = reader.next()) {
      const Portion::Place place{path, input->line};
      if (auto& document = input->document) {
        if (!dataset_.empty() && document->emplace("dataset", dataset_).second)
          input->bytes = to_json(*document);
        add(std::move(*document), std::move(input->bytes), place);
      } else {
        reject(input->error, local_source(kIngestKey, {}, std::move(input->bytes)), place, input->cut);
      }
    }
  }

  void read_targets(const std::string& path) {
    LineReader reader(source_for(path));
    for (auto line = reader.next(); line && !closed_; line = reader.next()) {
      if (line->error.empty()) {
        add_target(line->bytes, {path, line->line});
      } else {
        reject(line->error, document_message(kIngestKey, "target", std::move(line->bytes)),
               {path, line->line});
      }
    }
  }

  void add_target(const std::string& subject, Portion::Place place) {
    try {
      Document target = make_target(actor_, subject, dataset_, 0, clock_.now());
      std::string bytes = to_json(target);
      place.is_made = true;
      add(std::move(target), std::move(bytes), place);
    } catch (const Invalid& error) {
      reject(error.what(), document_message(kIngestKey, "target", subject), place);
    }
  }

  void add(Document document, std::string bytes, Portion::Place place) {
    place.is_request = is_target(document) && !is_recurring(document) && !document.contains("_id");
    Message source = local_source(kIngestKey, document, std::move(bytes));
    try {
      portion_.items.push_back(make_item(std::move(document), source, settings_, clock_.now()));
    } catch (const Invalid& error) {
      return reject(error.what(), std::move(source), place);
    }
    // A target may yet be given its dataset or id.
    if (!is_target(portion_.items.back().document)) prepare(preparer_, portion_.items.back());
    portion_.places.push_back(place);
    weigh(portion_.items.back().source);
  }

  void reject(std::string_view cause, Message source, const Portion::Place& place, bool cut = false) {
    DeadLetter letter{.reason = std::string(dead::kInvalid),
                      .message = fmt::format("{}: {}", describe(place), cause),
                      .source = std::move(source),
                      .cut = cut};
    if (letter.source.body.empty()) letter.identity = letter.message;
    log::error(letter.message);
    weigh(portion_.letters.emplace_back(std::move(letter)).source);
  }

  void weigh(const Message& source) {
    bytes_ += source.body.size() + kItemOverhead;
    if (bytes_ >= kPortionBytes) flush();
  }

  void flush() {
    if (!portion_.empty() && !portions.push(std::exchange(portion_, {}), std::exchange(bytes_, 0)))
      closed_ = true;
  }

  const Settings settings_;
  const std::string actor_;
  const std::string dataset_;
  const std::vector<std::string> inputs_;
  const std::vector<std::string> lists_;
  SystemClock clock_;
  Preparer preparer_ = nullptr;
  Portion portion_;
  std::size_t bytes_ = 0;
  bool closed_ = false;
};

Feed::Feed(const Arguments& arguments, const Settings& settings)
    : reader_(std::make_shared<Reader>(arguments, settings)) {}

Feed::~Feed() {
  close();
  if (!thread_.joinable()) return;
  if (reader_->finished.wait_for(std::chrono::milliseconds(200))) {
    thread_.join();
  } else {
    thread_.detach();
  }
}

void Feed::close() { reader_->portions.close(); }

Portion Feed::next(Preparer preparer) {
  if (!thread_.joinable()) thread_ = std::thread([reader = reader_, preparer] { reader->run(preparer); });
  std::vector<Portion> portions = reader_->portions.take();
  Portion all;
  std::size_t count = 0;
  for (const auto& portion : portions) count += portion.items.size();
  all.items.reserve(count);
  for (auto& portion : portions) {
    move_to_end(all.items, portion.items);
    move_to_end(all.places, portion.places);
    move_to_end(all.letters, portion.letters);
    all.unread += portion.unread;
  }
  return all;
}

}  // namespace starflow::cli
