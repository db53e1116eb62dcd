// CRC-32C, the checksum of TensorFlow's checkpoints.

#ifndef OPFORGE_RUNTIME_FILES_CRC32C_H_
#define OPFORGE_RUNTIME_FILES_CRC32C_H_

#include <cstdint>
#include <string_view>

namespace opforge::runtime {

// Returns the checksum of the bytes that gave `crc`, followed by `bytes`. Start with a `crc` of 0.
uint32_t ExtendCrc32c(uint32_t crc, std::string_view bytes);

// ExtendCrc32c falls back on this where the CPU has no instruction for it.
uint32_t ExtendCrc32cPortably(uint32_t crc, std::string_view bytes);

// Returns a checksum in the form in which a checkpoint stores it.
constexpr uint32_t MaskedCrc32c(uint32_t crc) { return (crc >> 15 | crc << 17) + 0xa282ead8; }

}  // namespace opforge::runtime

#endif  // OPFORGE_RUNTIME_FILES_CRC32C_H_
