// Predicates in the C API.
#include <gpuprof/expect.h>

#include "api/c_results.hpp"
#include "options/parsing.hpp"

struct gpuprof_predicate {
  gpuprof::expect::Predicate value;
};

namespace {

template <class Make>
gpuprof_predicate* predicate_from(Make make) {
  return gpuprof::api::guarded<gpuprof_predicate*>(nullptr,
                                                   [&] { return new gpuprof_predicate{make()}; });
}

}  // namespace

gpuprof_predicate* gpuprof_expect_count(const char* what, uint64_t least, uint64_t most,
                                        const char* kernel) {
  using namespace gpuprof;
  return predicate_from([&] {
    constexpr std::array without_kernel{expect::copies_to_host, expect::copies_to_device,
                                        expect::copies_bytes,   expect::synchronises,
                                        expect::uses_streams,   expect::allocates};
    const std::size_t index =
        options::parse_choice("count", api::required(what, "what"),
                              {"copies_to_host", "copies_to_device", "copies_bytes", "synchronises",
                               "uses_streams", "allocates", "launches"});
    if (index == without_kernel.size())
      return expect::launches({least, most}, std::string(api::or_else(kernel, "*")));
    if (kernel != nullptr) throw Error("only launches takes a kernel");
    return without_kernel.at(index)({least, most});
  });
}

gpuprof_predicate* gpuprof_expect_size(const char* what, uint64_t x, uint64_t y, uint64_t z,
                                       const char* kernel) {
  using namespace gpuprof;
  return predicate_from([&] {
    const bool is_grid =
        options::parse_choice("size", api::required(what, "what"), {"has_grid", "has_block"}) == 0;
    return (is_grid ? expect::has_grid : expect::has_block)({x, y, z},
                                                            std::string(api::or_else(kernel, "*")));
  });
}

gpuprof_predicate* gpuprof_expect_takes_under(double limit_ns) {
  return predicate_from([&] {
    return gpuprof::expect::takes_under(std::chrono::duration<double, std::nano>(limit_ns));
  });
}

gpuprof_predicate* gpuprof_expect_complete() {
  return predicate_from(gpuprof::expect::is_complete);
}

gpuprof_predicate* gpuprof_expect_combine(const char* how, const gpuprof_predicate* first,
                                          const gpuprof_predicate* second) {
  using namespace gpuprof;
  return predicate_from([&] {
    const std::string_view chosen = api::required(how, "how");
    options::parse_choice("combination", chosen, {"and", "or", "not", "each_call"});
    const expect::Predicate& left = api::required(first, "first")->value;
    if (chosen == "not") return !left;
    if (chosen == "each_call") return expect::each_call(left);
    const expect::Predicate& right = api::required(second, "second")->value;
    return chosen == "and" ? left && right : left || right;
  });
}

gpuprof_result* gpuprof_predicate_check(const gpuprof_predicate* predicate,
                                        const gpuprof_result* subject) {
  using namespace gpuprof;
  return api::result_from([&](gpuprof_result& result) {
    const auto& checked = api::required(subject, "subject")->subject;
    if (!checked) throw Error("the subject is neither a profile's overview nor a scope");
    const expect::Outcome outcome = api::required(predicate, "predicate")->value.check(*checked);
    result.add_values({{"truth", std::array{"holds", "fails", "unknown"}.at(
                                     static_cast<std::size_t>(outcome.truth))},
                       {"subject", checked->name()},
                       {"description", predicate->value.description()},
                       {"evidence", outcome.evidence}});
  });
}

void gpuprof_predicate_free(gpuprof_predicate* predicate) {
  delete predicate;
}
