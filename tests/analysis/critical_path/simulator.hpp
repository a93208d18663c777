// A random program on two threads and two devices, run forwards. Each moment carries the chain of
// causes that led to it, so the true critical path is known without any walk.
#pragma once

#include <map>
#include <random>

#include "support/made_up.hpp"

namespace test {

using gpuprof::Cause;

struct Stretch {
  Cause cause;
  std::int64_t start;
  std::int64_t end;
  std::string name;

  bool operator==(const Stretch&) const = default;
};

struct Twist {
  std::map<std::string, std::int64_t> divisors;  // of kernels' durations
  std::int64_t skew_ns = 0;
  unsigned lost_percent = 0;
  bool without_waits = false;
};

class Simulator {
 public:
  /// Odd seeds use the legacy default stream.
  explicit Simulator(unsigned seed, Twist twist = {})
      : random_(seed), losses_(seed), twist_(std::move(twist)), legacy_(seed % 2 == 1) {
    window_.add(core::DeviceDef{MadeUpWindow::source, 1, "Second", "driver", 4, 1024});
    for (std::uint64_t index = 0; index < 6; ++index) {
      const std::uint64_t device = index / 3;
      Stream& stream = streams_.emplace_back(
          Stream{device, index == 0 && legacy_ ? 7 : 20 + index, core::QueueId{1000 + index}});
      window_.add(
          core::QueueDef{stream.queue, MadeUpWindow::source, device, device + 1, stream.id});
    }
    threads_.resize(1 + seed / 2 % 2);
    for (std::uint32_t thread = 1; thread <= threads_.size(); ++thread)
      window_.begin("thread " + std::to_string(thread), 0, thread);
    const std::int64_t longest_host_ns = between(0, 1) == 0 ? 30'000 : 300'000;
    for (int step = 0; step < 300; ++step) {
      // The threads take turns by the step's number, so that a twist does not change the program.
      thread_ = static_cast<std::uint32_t>(1 + step % threads_.size());
      if (threads_.size() > 1) catch_up();
      work(between(1, longest_host_ns));
      act();
    }
    Moment end;
    for (thread_ = 1; thread_ <= threads_.size(); ++thread_) {
      work(between(1, 1000));
      window_.end(host().time, thread_);
      end = later(end, host());
    }
    profile = window_.stop(end.time);
    for (const Stream& stream : streams_) end = later(end, stream.last);
    window_ns = end.time;
    for (auto link = end.chain; link != nullptr; link = link->before)
      path.insert(path.begin(), link->stretch);
  }

  gpuprof::Profile profile;
  std::int64_t window_ns = 0;
  std::vector<Stretch> path;
  std::size_t threads() const { return threads_.size(); }

 private:
  struct Link {
    Stretch stretch;
    std::shared_ptr<const Link> before;
  };
  struct Moment {
    std::int64_t time = 0;
    std::shared_ptr<const Link> chain;

    Moment then(Cause cause, std::int64_t length, const std::string& name) const {
      if (chain != nullptr && cause == Cause::host && chain->stretch.cause == cause &&
          chain->stretch.name == name)
        return {time + length,
                std::make_shared<Link>(
                    Link{{cause, chain->stretch.start, time + length, name}, chain->before})};
      return {time + length,
              std::make_shared<Link>(Link{{cause, time, time + length, name}, chain})};
    }
  };
  struct Stream {
    std::uint64_t device;
    std::uint64_t id;
    core::QueueId queue;
    Moment last = {};
    Moment awaited = {};
  };

  static constexpr std::int64_t call_ns = 4000;   // also to return from a wait
  static constexpr std::int64_t delay_ns = 1500;  // from whatever an operation waits for

  static Moment later(const Moment& a, const Moment& b) { return b.time > a.time ? b : a; }
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(high - low + 1));
  }
  Moment& host() { return threads_[thread_ - 1]; }
  bool kept() { return losses_() % 100 >= twist_.lost_percent; }
  void work(std::int64_t length) {
    host() = host().then(Cause::host, length, "thread " + std::to_string(thread_));
  }

  /// Calls must begin in the order in which they are simulated.
  void catch_up() {
    if (host().time < last_call_ns_) work(last_call_ns_ - host().time);
  }

  /// It lasts until `call_ns` after the later of its start and what it waits for.
  core::Correlation call(const std::string& name, const Moment& awaited = {0, nullptr}) {
    last_call_ns_ = host().time;
    host() = later(host(), awaited).then(Cause::api_call, call_ns, name);
    if (kept())
      window_.call(name, ++calls_, last_call_ns_, host().time - last_call_ns_, thread_);
    else
      ++calls_;
    return core::Correlation{calls_};
  }

  template <class Record>
  void link(const Record& record) {
    if (kept() && !twist_.without_waits) window_.add(record);
  }

  void run(Stream& stream, Moment start, const core::LaunchConfigDef& config,
           const std::string& name, std::int64_t length, std::uint64_t correlation) {
    Moment other = std::exchange(stream.awaited, {});
    for (const Stream& one : streams_) {
      if (&one != &stream && one.device == stream.device && (one.id == 7 || stream.id == 7))
        other = later(other, one.last);
    }
    if (stream.last.time != 0)
      start = later(start, stream.last.then(Cause::queue_gap, delay_ns, name));
    if (other.time != 0) start = later(start, other.then(Cause::stream_wait, delay_ns, name));
    stream.last = start.then(
        config.kind == gpuprof::ActivityKind::kernel ? Cause::kernel : Cause::copy, length, name);
    if (kept())
      window_.add(core::Operation{window_.config(config), stream.queue,
                                  core::Correlation{correlation},
                                  core::Stamp{start.time + twist_.skew_ns}, length});
  }

  void launch(Stream& stream) {
    const std::string name(1, static_cast<char>('a' + between(0, 2)));
    const auto divisor = twist_.divisors.find(name);
    const std::int64_t length =
        4 * between(500, 100'000) / (divisor != twist_.divisors.end() ? divisor->second : 1);
    call("cudaLaunchKernel");
    run(stream, host().then(Cause::launch_latency, delay_ns, name),
        {.kind = gpuprof::ActivityKind::kernel, .name = window_.string(name)}, name, length,
        calls_);
  }

  void read_back(Stream& stream) {
    const std::string name = stream.id == 7 ? "cudaMemcpy" : "cudaMemcpyAsync";
    run(stream, host().then(Cause::api_call, 2 * delay_ns, name),
        {.kind = gpuprof::ActivityKind::copy_dtoh,
         .destination_memory = gpuprof::MemoryKind::pageable},
        "[CUDA memcpy DtoH]", between(1000, 50'000), calls_ + 1);
    call(name, stream.last);
  }

  void act() {
    using gpuprof::WaitKind;
    constexpr core::SourceId source = MadeUpWindow::source;
    Stream& stream = streams_[between(0, 5)];
    const std::uint64_t context = stream.device + 1;
    const auto event = static_cast<std::uint64_t>(between(1, 3));
    const std::int64_t choice = between(0, 19);
    if (choice < 10) return launch(stream);
    if (choice < 11) return read_back(stream);
    if (choice < 14 || !events_.contains(event)) {
      events_[event] = later(stream.last, stream.awaited);
      link(core::Signal{source, call("cudaEventRecord"), event, context, stream.id});
    } else if (choice < 17) {
      stream.awaited = later(stream.awaited, events_[event]);
      link(core::Wait{source, call("cudaStreamWaitEvent"), WaitKind::stream_for_event, context,
                      stream.id, event});
    } else if (choice < 18) {
      link(core::Wait{source,
                      call("cudaEventSynchronize", events_[event]),
                      WaitKind::host_for_event,
                      context,
                      {},
                      event});
    } else if (choice < 19) {
      link(core::Wait{source, call("cudaStreamSynchronize", later(stream.last, stream.awaited)),
                      WaitKind::host_for_stream, context, stream.id});
    } else {
      Moment all;
      for (const Stream& one : streams_)
        all = one.device == stream.device ? later(all, one.last) : all;
      link(core::Wait{source, call("cudaDeviceSynchronize", all), WaitKind::host_for_context,
                      context});
    }
  }

  std::mt19937_64 random_;
  std::mt19937_64 losses_;
  Twist twist_;
  bool legacy_;
  MadeUpWindow window_;
  std::vector<Stream> streams_;
  std::vector<Moment> threads_;
  std::map<std::uint64_t, Moment> events_;
  std::uint32_t thread_ = 1;
  std::uint64_t calls_ = 0;
  std::int64_t last_call_ns_ = 0;
};

}  // namespace test
