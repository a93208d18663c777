#include "analysis/formatting/short_names.hpp"

#include <random>
#include <set>

#include "support/catch.hpp"

using namespace gpuprof::formatting;

TEST_CASE("a short name keeps the function and its functor") {
  CHECK(short_name("void at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<"
                   "float>, std::array<char*, 3ul> >(int, at::native::CUDAFunctor_add<float>, "
                   "std::array<char*, 3ul>)") == "vectorized_elementwise_kernel<CUDAFunctor_add>");
  CHECK(short_name("add(float const*, float*, int)") == "add");
  CHECK(short_name("[CUDA memcpy HtoD]") == "[CUDA memcpy HtoD]");
}

TEST_CASE("kernels that differ anywhere get different short names, which fit") {
  const std::vector<std::string> kernels = {
      "void lib::scale<float, 4>(float*)",
      "void lib::scale<float, 8>(float*)",
      "void lib::scale<double, 4>(double*)",
      "void other::scale<float, 4>(float*)",
      "fill(float*)",
      "fill(int*)",
      "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x128x64_warpgroupsize1x1x1_kernel__5x",
      "sm90_xmma_gemm_bf16bf16_bf16f32_f32_nt_n_tilesize128x128x64_warpgroupsize1x1x1_kernel__5x"};
  ShortNames names;
  for (const std::string& kernel : kernels) names.add(kernel);
  const std::size_t width = GENERATE(40, 60, 100);
  std::set<std::string> seen;
  for (const std::string& kernel : kernels) {
    const std::string& shown = names.fit(kernel, width);
    CAPTURE(kernel, shown);
    CHECK(display_width(shown) <= width);
    CHECK(seen.insert(shown).second);
  }
}

TEST_CASE("in a narrow column, the function and its functor each keep their front") {
  const std::string kernel = "void at::distribution_elementwise_kernel<distribution_normal>(long)";
  ShortNames names;
  names.add(kernel);
  CHECK(names.fit(kernel, 28) == "distribution…<distribution…>");
  CHECK(names.fit(kernel, 26) == "distributi…<distributi…>");
  CHECK(names.fit(kernel, 18) == "distrib…<distrib…>");
  for (std::size_t width = 1; width < 28; ++width)
    CHECK_THAT(names.fit(kernel, width), !has_text("……"));
}

TEST_CASE("any name, however unbalanced its brackets, fits its width") {
  const std::vector<std::string> pieces = {
      "<",          ">",       "(",       ")",  "::", ", ",           "{",     "}", "void ",
      "operator()", "Functor", "kernel_", "#1", "*",  "\xe6\xa0\xb8", "lambda"};
  std::minstd_rand random(1);
  for (int trial = 0; trial < 100; ++trial) {
    ShortNames names;
    std::vector<std::string> kernels(4);
    for (std::string& kernel : kernels) {
      for (auto count = random() % 30; count != 0; --count)
        kernel += pieces[random() % pieces.size()];
      names.add(kernel);
    }
    const std::size_t width = 10 + random() % 50;
    for (const std::string& kernel : kernels) {
      CAPTURE(kernel, width);
      CHECK(display_width(names.fit(kernel, width)) <= width);
      CHECK_THAT(names.fit(kernel, width), !has_text("……"));
    }
  }
}
