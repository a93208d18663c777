#pragma once

#include <string>

// Our values hold the standard library's strings and vectors. This tag puts their layout into the
// symbol names, so that a program built with another one fails to link instead of crashing.
// The macros and the C API work with any.
#if defined(_LIBCPP_VERSION)
#define GPUPROF_ABI __attribute__((abi_tag("libcxx")))
#elif defined(_GLIBCXX_DEBUG)
#define GPUPROF_ABI __attribute__((abi_tag("glibcxx_debug")))
#elif _GLIBCXX_USE_CXX11_ABI
#define GPUPROF_ABI __attribute__((abi_tag("glibcxx")))
#else
#define GPUPROF_ABI __attribute__((abi_tag("glibcxx_old_string")))
#endif
