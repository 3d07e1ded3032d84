#pragma once

/// Compiles a hot loop once per instruction set and picks one at load time, so that one binary
/// runs on every x86-64 machine. Elsewhere the function is compiled once.
#if defined(__x86_64__) && defined(__linux__) && defined(__GNUC__) && !defined(__clang__) &&       \
    !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define UNDERSTUDY_VECTORISED                                                                      \
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define UNDERSTUDY_VECTORISED
#endif
