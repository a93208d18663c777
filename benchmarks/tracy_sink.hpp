// Stands in for Tracy's server, without which its client only queues up memory.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <common/TracyProtocol.hpp>
#include <stdexcept>
#include <thread>
#include <tracy/Tracy.hpp>

namespace tracy_sink {

inline std::atomic<std::size_t> received{0};

/// Connects to the socket on which this process listens, and discards all that comes.
inline void connect_to_client() {
  std::this_thread::sleep_for(std::chrono::seconds(1));  // it calibrates first
  for (int listener = 3; listener < 256; ++listener) {
    int listens = 0;
    socklen_t size = sizeof listens;
    if (getsockopt(listener, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) != 0 || listens == 0)
      continue;
    sockaddr_storage storage{};
    auto* address = reinterpret_cast<sockaddr*>(&storage);
    size = sizeof storage;
    getsockname(listener, address, &size);
    const int link = socket(address->sa_family, SOCK_STREAM, 0);
    const std::uint32_t version = tracy::ProtocolVersion;
    if (link < 0 || connect(link, address, size) != 0 ||
        write(link, tracy::HandshakeShibboleth, tracy::HandshakeShibbolethSize) < 0 ||
        write(link, &version, sizeof version) < 0)
      break;
    std::thread([link] {
      static std::array<char, 1 << 16> bytes;
      for (ssize_t count = 0; (count = read(link, bytes.data(), bytes.size())) > 0;)
        received += static_cast<std::size_t>(count);
    }).detach();
    for (int waited = 0; !TracyIsConnected && waited < 500; ++waited)
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (TracyIsConnected) return;
  }
  throw std::runtime_error("expected Tracy's client to take a connection");
}

/// So that its work does not fall in the next variant's turn.
inline void wait_until_drained() {
  for (std::size_t before = 0; std::exchange(before, received) != received;)
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
}

}  // namespace tracy_sink
