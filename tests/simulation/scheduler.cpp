#include "simulation/scheduler.hpp"

namespace starflow::sim {

Scheduler::~Scheduler() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  for (const auto& strand : strands_) strand->turn.notify_one();
  for (const auto& strand : strands_) strand->thread.join();
}

void Scheduler::start(std::function<void()> work) {
  if (idle_.empty()) {
    Strand* strand = idle_.emplace_back(strands_.emplace_back(std::make_unique<Strand>()).get());
    strand->thread = std::thread([this, strand] { serve(*strand); });
  }
  Strand* strand = busy_.emplace_back(idle_.back());
  idle_.pop_back();
  strand->work = std::move(work);
  strand->pace = 50;
}

void Scheduler::resume_one() {
  std::size_t total = 0;
  for (const Strand* strand : busy_) total += strand->pace;
  auto chosen = busy_.begin();
  for (std::size_t lot = dice_.below(total); lot >= (*chosen)->pace; ++chosen) lot -= (*chosen)->pace;
  Strand* strand = *chosen;
  strand->pace = dice_.one_in(8) ? 1 : 50;

  std::unique_lock lock(mutex_);
  holder_ = strand;
  lock.unlock();
  strand->turn.notify_one();
  lock.lock();
  handed_back_.wait(lock, [&] { return holder_ == nullptr; });
  if (strand->work) return;
  std::erase(busy_, strand);
  idle_.push_back(strand);
}

void Scheduler::interleave() {
  if (!dice_.one_in(switch_one_in_)) return;
  std::unique_lock lock(mutex_);
  hand_back(*holder_, lock);
}

void Scheduler::serve(Strand& strand) {
  std::unique_lock lock(mutex_);
  strand.turn.wait(lock, [&] { return holder_ == &strand || closing_; });
  while (!closing_) {
    lock.unlock();
    strand.work();
    strand.work = nullptr;
    lock.lock();
    hand_back(strand, lock);
  }
}

void Scheduler::hand_back(Strand& strand, std::unique_lock<std::mutex>& lock) {
  holder_ = nullptr;
  lock.unlock();
  handed_back_.notify_one();
  lock.lock();
  strand.turn.wait(lock, [&] { return holder_ == &strand || closing_; });
}

}  // namespace starflow::sim
