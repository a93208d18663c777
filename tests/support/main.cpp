#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <exception>
#include <iostream>

/// A suite that needs hardware defines this, to say what is missing.
[[gnu::weak]] const char* reason_to_skip();

int main(int argc, char** argv) try {
  if (const char* reason = reason_to_skip != nullptr ? reason_to_skip() : nullptr) {
    std::cout << "skipped: " << reason << '\n';
    return 77;
  }
  // Catch2 returns the number of failures, which must not pass for a skip.
  return Catch::Session().run(argc, argv) == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
