#include "backends/cuda/activity_buffers.hpp"

#include <deque>

#include "support/profiles.hpp"

using gpuprof::cuda::ActivityBuffers;

namespace {

constexpr std::int64_t ns_per_ms = 1'000'000;

/// Fills buffers at a steady pace, and returns each once `lag` later ones have been lent.
struct Filler {
  /// How long the last of them took to fill.
  std::int64_t fill(int count, std::int64_t bytes_per_ms, std::size_t lag) {
    std::int64_t lasted = 0;
    for (int n = 0; n < count; ++n) {
      for (; out.size() > lag; out.pop_front())
        REQUIRE(buffers.take_back(out.front().first, out.front().second));
      std::uint8_t* const memory = buffers.issue();
      const std::size_t size = buffers.next_size(now);
      out.emplace_back(memory, size);
      now += lasted = static_cast<std::int64_t>(size) * ns_per_ms / bytes_per_ms;
    }
    return lasted;
  }

  ActivityBuffers buffers;
  std::deque<std::pair<std::uint8_t*, std::size_t>> out;
  std::int64_t now = 1000 * ns_per_ms;
};

}  // namespace

TEST_CASE_METHOD(Filler, "buffers settle on a size that fills in 25 ms, however late they return") {
  const std::size_t lag = GENERATE(0, 1, 2);
  for (const std::int64_t bytes_per_ms : {1300, 30'000, 4000}) {
    fill(6, bytes_per_ms, lag);
    for (int n = 0; n < 20; ++n) {
      const std::int64_t lasted = fill(1, bytes_per_ms, lag);
      CHECK(lasted <= 25 * ns_per_ms);
      CHECK(lasted >= 15 * ns_per_ms);
    }
  }
}

TEST_CASE_METHOD(Filler, "a buffer that a flush returns nearly empty is followed by a small one") {
  fill(6, 100'000, 0);
  REQUIRE(out.back().second == ActivityBuffers::buffer_size);
  out.back().second = 300;
  fill(1, 100'000, 0);
  CHECK(out.back().second == 8192);
}
