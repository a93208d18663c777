// A C++ workload for comparison/programs.py: conjugate gradients on Thrust and cuBLAS.
#include <cublas_v2.h>
#include <thrust/device_vector.h>
#include <thrust/inner_product.h>
#include <thrust/transform.h>

#include <vector>

#include "checks.hpp"

namespace {

constexpr int size = 1024;
constexpr int iterations = 200;

using Vector = thrust::device_vector<float>;

struct AddScaled {
  float factor;
  __host__ __device__ float operator()(float base, float more) const {
    return base + factor * more;
  }
};

/// The one-dimensional Poisson problem, as a dense matrix.
Vector make_matrix() {
  std::vector<float> matrix(std::size_t{size} * size);
  for (std::size_t row = 0; row < size; ++row) {
    matrix[row * size + row] = 2;
    if (row != 0) matrix[row * size + row - 1] = matrix[(row - 1) * size + row] = -1;
  }
  return {matrix.begin(), matrix.end()};
}

float dot(const Vector& left, const Vector& right) {
  return thrust::inner_product(left.begin(), left.end(), right.begin(), 0.0F);
}

void add_scaled(Vector& sum, const Vector& base, float factor, const Vector& more) {
  thrust::transform(base.begin(), base.end(), more.begin(), sum.begin(), AddScaled{factor});
}

void solve(cublasHandle_t blas, const Vector& matrix) {
  Vector solution(size);
  Vector residual(size, 1);
  Vector direction = residual;
  Vector product(size);
  const float one = 1;
  const float zero = 0;
  float norm = dot(residual, residual);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    example::expect(cublasSgemv(blas, CUBLAS_OP_N, size, size, &one, matrix.data().get(), size,
                                direction.data().get(), 1, &zero, product.data().get(),
                                1) == CUBLAS_STATUS_SUCCESS,
                    "cublasSgemv to succeed");
    const float length = norm / dot(direction, product);
    add_scaled(solution, solution, length, direction);
    add_scaled(residual, residual, -length, product);
    const float next_norm = dot(residual, residual);
    add_scaled(direction, residual, next_norm / norm, direction);
    norm = next_norm;
  }
}

}  // namespace

/// Returns 0 if it succeeded.
extern "C" [[gnu::visibility("default")]] int step() {
  return example::exit_status_of([] {
    static cublasHandle_t blas = nullptr;
    if (blas == nullptr) example::expect(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS, "cuBLAS");
    static const Vector* const matrix = new Vector(make_matrix());  // CUDA ends before statics do
    solve(blas, *matrix);
  });
}
