// A GPU for ROCr's model mode, in which the real runtime starts without a driver. It runs nothing.
#include <array>
#include <cstdint>

namespace {

void* any_handle() {
  static int object = 0;
  return &object;
}

}  // namespace

/// Version 0.4 of the interface in libhsakmt's hsakmtmodeliface.h, which has ten functions.
extern "C" const void* get_hsakmt_model_functions() {
  static const struct {
    std::uint32_t major = 0;
    std::uint32_t minor = 4;
    std::array<void* (*)(), 10> functions{any_handle, any_handle, any_handle, any_handle,
                                          any_handle, any_handle, any_handle, any_handle,
                                          any_handle, any_handle};
  } model;
  return &model;
}
