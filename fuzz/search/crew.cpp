#include "assay/fuzz/search/crew.hpp"

#include <poll.h>

#include <algorithm>

namespace assay::fuzz {

Crew::Crew(Plan plan, OpenBackendSet open_backend_set, const std::atomic<bool>* interrupted)
    : plan_(std::move(plan)),
      open_backend_set_(std::move(open_backend_set)),
      interrupted_(interrupted) {
  for (int job = 0; job < plan_.jobs; ++job)
    posts_.push_back({std::make_unique<Worker>(plan_, open_backend_set_, false)});
  while (!greeting_) {
    if (is_interrupted()) throw oracles::StartError("interrupted before the back end had started");
    listen();
  }
}

Outcome Crew::empty_outcome() const {
  Outcome outcome;
  for (const oracles::Declaration& declaration : greeting_->declarations)
    outcome.records.push_back({declaration});
  const properties::Scope scope = plan_.scope.within(greeting_->declarations.front());
  for (const Signature* op : scope.operators) {
    if (!plan_.only_laws) outcome.records.front().scope.emplace(op->name);
  }
  return outcome;
}

std::vector<Crew::Heard> Crew::listen() {
  std::vector<pollfd> watched;
  watched.reserve(posts_.size());
  for (const Post& post : posts_) watched.push_back({post.worker->descriptor(), POLLIN});
  ::poll(watched.data(), watched.size(), oracles::polling_period.count());
  std::vector<Heard> heard;
  // A scheduler's signal to stop may have ended the back ends too, which is no finding.
  if (is_interrupted()) return heard;
  for (Post& post : posts_) {
    for (Message& message : post.worker->receive()) hear(post, std::move(message), heard);
  }
  return heard;
}

void Crew::hear(Post& post, Message message, std::vector<Heard>& heard) {
  if (message.greeting) {
    post.greeted = true;
    if (!greeting_) greeting_ = std::move(message.greeting);
    return;
  }
  if (message.shrinking) {
    post.shrinking = *message.shrinking;
    return;
  }
  if (!post.greeted) throw oracles::StartError(*message.death);
  const bool died = message.death.has_value();
  const bool is_last = !message.batch || message.batch->last;
  if (post.job) heard.push_back({*post.job, std::move(message), post.worker->is_careful()});
  if (is_last) post.job.reset();
  // What ended one worker will come again, so its successor is careful for good.
  if (died) post = {std::make_unique<Worker>(plan_, open_backend_set_, true)};
}

Crew::Post* Crew::idle_post() {
  const auto idle =
      std::ranges::find_if(posts_, [](const Post& post) { return post.worker->is_idle(); });
  return idle == posts_.end() ? nullptr : &*idle;
}

bool Crew::is_busy() const {
  return std::ranges::any_of(posts_, [](const Post& post) { return post.job.has_value(); });
}

std::vector<std::string> Crew::being_shrunk() const {
  std::vector<std::string> ids;
  for (const Post& post : posts_) {
    if (!post.shrinking.empty()) ids.push_back(post.shrinking);
  }
  return ids;
}

std::vector<std::optional<Replayed>> Crew::replay(const std::vector<Replay>& requests) {
  std::vector<std::optional<Replayed>> results(requests.size());
  for (std::int64_t next = 0; !is_interrupted() && (next < std::ssize(requests) || is_busy());) {
    for (Post* post = idle_post(); post != nullptr && next < std::ssize(requests);
         post = idle_post()) {
      post->worker->send({.replay = requests[next]});
      post->job = next++;
    }
    for (Heard& heard : listen()) results[heard.job] = std::move(heard.message.replayed);
  }
  return results;
}

void Crew::search(Progress& progress, const std::function<void(Outcome)>& take) {
  auto last_look = std::chrono::steady_clock::now();
  std::optional<Seconds> left = plan_.time;
  std::deque<std::int64_t> waiting;
  for (const auto& [block, counted] : progress.unfinished) waiting.push_back(block);
  const auto next_block = [&] { return progress.begun * plan_.shard.count + plan_.shard.index; };
  const auto has_work = [&] {
    return (!left || *left > Seconds(0)) &&
           (!waiting.empty() || next_block() < greeting_->block_count);
  };
  // A worker that is still out by then is stuck outside any case.
  const Seconds patience = 2 * shrinking_grace + 16 * plan_.limits.time;
  while (!is_interrupted() && (has_work() || is_busy()) && (!left || *left > -patience)) {
    for (Post* post = idle_post(); post != nullptr && has_work(); post = idle_post()) {
      if (waiting.empty()) {
        waiting.push_back(next_block());
        ++progress.begun;
      }
      post->job = waiting.front();
      waiting.pop_front();
      post->worker->send(
          {.block = *post->job, .counted = progress.unfinished[*post->job], .left = left});
    }
    for (auto& [block, message, was_careful] : listen()) {
      Outcome part = message.batch ? std::move(message.batch->outcome) : Outcome{};
      if (message.batch) progress.unfinished[block] = message.batch->done;
      if (message.death)
        part = {.worker_deaths = {{*message.death, 1}}, .lost_blocks = was_careful ? 1 : 0};
      if (message.death && !was_careful) waiting.push_front(block);
      if (message.batch ? message.batch->finished : was_careful) progress.unfinished.erase(block);
      take(std::move(part));
    }
    const auto now = std::chrono::steady_clock::now();
    const Seconds passed = now - std::exchange(last_look, now);
    if (left) *left -= passed;
    take({.elapsed = passed, .being_shrunk = being_shrunk()});
  }
  progress.complete = progress.unfinished.empty() && next_block() >= greeting_->block_count;
}

}  // namespace assay::fuzz
