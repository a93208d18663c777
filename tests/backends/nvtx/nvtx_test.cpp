// Both directions, against NVIDIA's own headers: as the program here, and as the tool in the fake.
#include <nvtx3/nvToolsExt.h>
#if __has_include(<nvtx3/nvToolsExtPayload.h>)
#include <nvtx3/nvToolsExtPayload.h>
#endif
#include <unistd.h>

#include <thread>

#include "base/shared_library.hpp"
#include "support/profiles.hpp"

using namespace gpuprof;

namespace {

nvtxEventAttributes_t event(nvtxMessageType_t type, nvtxMessageValue_t message) {
  return {.version = NVTX_VERSION,
          .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
          .messageType = type,
          .message = message};
}

std::vector<ScopePath> paths_in(const Profile& profile) {
  std::vector<ScopePath> paths;
  for (const ScopeCall& call : profile.scope_calls()) paths.push_back(call.path);
  return paths;
}

}  // namespace

TEST_CASE("ranges of every spelling become scopes, among gpuprof's own", "[in]") {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("lib");
  const auto registered = event(NVTX_MESSAGE_TYPE_REGISTERED,
                                {.registered = nvtxDomainRegisterStringA(domain, "call")});
  CHECK(nvtxRangePushA("before the window") == 0);
  const Profile profile = test::record(test::with_backend("none"), [&] {
    nvtxNameOsThreadA(gettid(), "solver");
    CHECK(nvtxRangePushW(L"gr\u00f6\u00dfe \U0001f680") == 1);
    {
      GPUPROF_SCOPE("own");
      nvtxDomainRangePushEx(domain, &registered);
      nvtxDomainRangePop(domain);
    }
    CHECK(nvtxRangePop() == 1);
    CHECK(nvtxRangePop() == 0);
    CHECK(nvtxRangePop() < 0);
    const auto text = event(NVTX_MESSAGE_TYPE_ASCII, {.ascii = "request"});
    std::thread(nvtxRangeEnd, nvtxRangeStartEx(&text)).join();
    nvtxRangePushEx(nullptr);
    nvtxRangePop();
  });
  test::require_complete(profile);
  const std::string wide =
      "gr\xc3\xb6\xc3\x9f"
      "e \xf0\x9f\x9a\x80";
  CHECK(paths_in(profile) ==
        std::vector<ScopePath>{
            {wide}, {wide, "own"}, {wide, "own", "lib:call"}, {"request"}, {"(unnamed)"}});
  CHECK(profile.scope_calls().at(0).thread_name == "solver");
  CHECK_FALSE(test::says(profile, "scopes_cut"));
}

TEST_CASE("a range that is popped with a payload ends, as NCCL's do", "[in]") {
#if __has_include(<nvtx3/nvToolsExtPayload.h>)
  nvtxDomainHandle_t domain = nvtxDomainCreateA("NCCL");
  const Profile profile = test::record(test::with_backend("none"), [&] {
    const auto name = event(NVTX_MESSAGE_TYPE_ASCII, {.ascii = "init"});
    nvtxDomainRangePushEx(domain, &name);
    const int value = 0;
    const nvtxPayloadData_t payload{1 << 24, sizeof value, &value};
    nvtxRangePopPayload(domain, &payload, 1);
    nvtxRangePushA("aten::mm, seq = 1, op_id = 8");
    nvtxRangePop();
  });
  CHECK(paths_in(profile) == std::vector<ScopePath>{{"NCCL:init"}, {"aten::mm"}});
  CHECK_FALSE(test::says(profile, "scopes_cut"));
#else
  WARN("skipped: these NVTX headers have no payloads");
#endif
}

TEST_CASE("an option leaves them out", "[in]") {
  Options options = test::with_backend("none");
  options.nvtx = false;
  CHECK(paths_in(test::record(options, [] {
          nvtxRangePushA("left out");
          nvtxRangePop();
        })).empty());
}

TEST_CASE("another tool gets scopes, ranges and windows, and the profile still has them", "[out]") {
  { GPUPROF_SCOPE("outside"); }
  const Profile profile = test::record(test::with_backend("none"), [] {
    GPUPROF_SCOPE("literal");
    const Range range("range");
    GPUPROF_JOIN(range.handle());
    GPUPROF_SCOPE(std::string("made"));
  });
  CHECK(paths_in(profile) ==
        std::vector<ScopePath>{{"literal"}, {"literal", "range"}, {"literal", "range", "made"}});
  const char* (*seen)() = nullptr;
  REQUIRE(
      SharedLibrary::find_loaded(std::getenv("NVTX_INJECTION64_PATH")).bind(seen, "fake_tool_log"));
  CHECK(std::string(seen()) == "(outside)[1 gpuprof(literal[2 range(made)2])1]");
}
